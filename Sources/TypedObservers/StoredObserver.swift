// An observer as its existential, but unretained: `weak` can't hold a generic type. Casting back at
// each call would be slow, and fails off the actor for an isolated conformance.
//
// Invariants:
// - `bits` is a copy of an `Observer` that owns nothing. `init` has checked that the value is a
//   class instance stored in the first word; the other words are type metadata, which never goes.
// - That instance is the observation's weak owner. So while a strong reference to the owner is
//   held, and only then, `bits` is a valid `Observer`.
// - What is filed under a protocol's key is a `UniqueRegistration` that holds a `StoredObserver` of
//   that protocol.

import NotifyCore

/// One observer of one protocol. Unchecked: `bits` is written once, in `init`.
final class StoredObserver: UniqueContent, @unchecked Sendable {
  private let bits: UnsafeMutableRawPointer

  /// Nil unless `observer` is stored as a plain reference to `object`.
  init?<Observer>(_ observer: Observer, object: AnyObject) {
    let address: UnsafeMutableRawPointer = Unmanaged.passUnretained(object).toOpaque()
    let copy: UnsafeMutableRawPointer? = withUnsafeBytes(of: observer) { bytes in
      guard bytes.load(as: UnsafeMutableRawPointer?.self) == address else { return nil }
      let copy: UnsafeMutableRawBufferPointer = .allocate(
        byteCount: bytes.count,
        alignment: MemoryLayout<Observer>.alignment
      )
      copy.copyMemory(from: bytes)
      return copy.baseAddress
    }
    guard let copy else { return nil }
    bits = copy
  }

  deinit { bits.deallocate() }

  var details: [String] { [] }

  /// A protocol's key has no name, so no post of a payload comes here.
  func receive(_ post: inout Post, for observation: UniqueRegistration) {}

  /// Calls `body` with the observer in `content`, whose owner the caller keeps alive.
  @inline(__always)
  static func with<Observer>(
    _ content: any UniqueContent,
    _ body: (Observer) throws -> Void
  )
    rethrows
  {
    try Unmanaged<StoredObserver>.fromOpaque(
      Unmanaged<AnyObject>.passUnretained(content).toOpaque()
    )
    ._withUnsafeGuaranteedRef { try lend($0.bits.assumingMemoryBound(to: Observer.self), to: body) }
  }

  /// The observer that `observation` stands for, if it is registered and alive.
  static func load<Observer>(_ observation: Registration) -> Observer? {
    var found: Observer?
    (observation as? UniqueRegistration)?.withOwnerAlive {
      with($0) { (observer: Observer) in found = observer }
    }
    return found
  }
}
