// The single-word atomics that the rest of the package uses, so that `Synchronization`, which sets
// the floor on Apple's platforms, is imported in this folder alone.
//
// Every operation is sequentially consistent.

import Synchronization

/// A Boolean shared between threads.
struct AtomicFlag: ~Copyable, Sendable {
  private let storage: Atomic<Bool>

  init(_ value: Bool) { storage = Atomic(value) }

  var value: Bool {
    @inline(__always) get { storage.load(ordering: .sequentiallyConsistent) }
  }

  /// Stores `value`, and returns whether that changed the flag.
  @discardableResult
  func set(_ value: Bool) -> Bool {
    self.value != value && storage.exchange(value, ordering: .sequentiallyConsistent) != value
  }
}

/// A count shared between threads.
struct AtomicCounter: ~Copyable, Sendable {
  private let storage: Atomic<Int64> = .init(0)

  var value: Int64 { storage.load(ordering: .sequentiallyConsistent) }

  /// Returns the new value.
  @discardableResult
  func add(_ amount: Int64) -> Int64 {
    storage.wrappingAdd(amount, ordering: .sequentiallyConsistent).newValue
  }

  /// Returns whether `value` was greater than the count, which it then becomes.
  func raise(to value: Int64) -> Bool {
    storage.max(value, ordering: .sequentiallyConsistent).oldValue < value
  }
}

/// Where an observation is in its life. It only moves forward.
struct RegistrationState: ~Copyable, Sendable {
  // Plain numbers, which the post loop compares without decoding an enum.
  private static var active: UInt8 { 0 }
  /// A `once` observation whose one call has been claimed, and may still be waiting.
  private static var claimed: UInt8 { 1 }
  private static var ended: UInt8 { 2 }

  private let phase: Atomic<UInt8> = .init(Self.active)

  var isActive: Bool { phase.load(ordering: .sequentiallyConsistent) == Self.active }

  var hasEnded: Bool { phase.load(ordering: .sequentiallyConsistent) == Self.ended }

  /// Returns true to one caller at most.
  func claim() -> Bool {
    phase.compareExchange(
      expected: Self.active,
      desired: Self.claimed,
      ordering: .sequentiallyConsistent
    ).exchanged
  }

  /// Returns true to the first caller.
  @discardableResult
  func end() -> Bool { phase.exchange(Self.ended, ordering: .sequentiallyConsistent) != Self.ended }
}
