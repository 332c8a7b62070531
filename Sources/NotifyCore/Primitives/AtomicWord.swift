// The address of a 64-bit word that threads share. Every atomic operation goes through here.
//
// Invariants:
// - An `AtomicWord` owns nothing. It stays in this folder, and is used only while whatever owns
//   its memory is alive.
// - Once shared, that memory is reached through these operations alone.
// - Every operation is sequentially consistent, unless its name says otherwise.

internal import CNotifyAtomics

/// A view of one shared word, which may hold a number or an address.
struct AtomicWord: @unchecked Sendable {
  let address: UnsafeMutablePointer<UInt64>

  @inline(__always)
  init(at address: UnsafeMutablePointer<UInt64>) { self.address = address }

  /// The first stored property of `object`'s root class, which is a `UInt64`.
  ///
  /// `&object.property` would count as an exclusive access, which ThreadSanitizer reports as a race.
  @inline(__always)
  init(firstPropertyOf object: AnyObject) {
    address = _getUnsafePointerToStoredProperties(object).assumingMemoryBound(to: UInt64.self)
  }

  /// A word on the heap, which the caller deallocates.
  static func allocate(_ value: UInt64) -> AtomicWord {
    let address: UnsafeMutablePointer<UInt64> = .allocate(capacity: 1)
    address.initialize(to: value)
    return AtomicWord(at: address)
  }

  func deallocate() { address.deallocate() }

  @inline(__always)
  func load() -> UInt64 { notify_atomic_load(address) }

  @inline(__always)
  func loadAcquiring() -> UInt64 { notify_atomic_load_acquiring(address) }

  @inline(__always)
  func loadRelaxed() -> UInt64 { notify_atomic_load_relaxed(address) }

  @inline(__always)
  func store(_ value: UInt64) { notify_atomic_store(address, value) }

  @inline(__always)
  func storeReleasing(_ value: UInt64) { notify_atomic_store_releasing(address, value) }

  /// Returns the old value.
  @inline(__always)
  func exchange(_ value: UInt64) -> UInt64 { notify_atomic_exchange(address, value) }

  /// Stores `desired` if the word holds `expected`, and returns whether it did.
  @inline(__always)
  func replace(_ expected: UInt64, with desired: UInt64) -> Bool {
    notify_atomic_compare_exchange(address, expected, desired) == expected
  }

  /// Wraps around, and returns the old value.
  @inline(__always)
  func add(_ amount: UInt64) -> UInt64 { notify_atomic_add(address, amount) }

  /// Returns the old value.
  @inline(__always)
  func insertBits(_ bits: UInt64) -> UInt64 { notify_atomic_or(address, bits) }

  @inline(__always)
  static func acquiringFence() { notify_atomic_fence_acquiring() }
}

extension UnsafeMutablePointer where Pointee: ~Copyable {
  /// The pointer that a word holds, or nil for zero.
  @inline(__always)
  init?(word: UInt64) { self.init(bitPattern: UInt(truncatingIfNeeded: word)) }

  @inline(__always)
  var word: UInt64 { UInt64(UInt(bitPattern: self)) }
}

extension Unmanaged {
  /// The object that a word holds, or nil for zero.
  @inline(__always)
  init?(word: UInt64) {
    guard let address = UnsafeRawPointer(bitPattern: UInt(truncatingIfNeeded: word)) else {
      return nil
    }
    self = .fromOpaque(address)
  }

  @inline(__always)
  var word: UInt64 { UInt64(UInt(bitPattern: toOpaque())) }
}
