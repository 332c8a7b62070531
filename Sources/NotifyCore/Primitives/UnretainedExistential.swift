// An object as its existential, but unretained: `weak` can't hold a generic type. Casting back at
// each use would be slow, and fails off the actor for an isolated conformance.
//
// Invariants:
// - `bits` is a copy of a `type` that owns nothing. `init` has checked that the value is a class
//   instance stored in the first word; the other words are type metadata, which is never freed.
// - So while a strong reference to that instance is held, and only then, `bits` is a valid value.
//   `withValue` is given that reference by a caller that has held the instance weakly since `init`,
//   which rules out a reused address.

/// A value of a protocol type that doesn't keep its object alive.
struct UnretainedExistential: ~Copyable, @unchecked Sendable {
  private let type: any Any.Type
  private let bits: UnsafeMutableRawPointer

  /// Whether `value` is stored as a plain reference to `object`, as `init` requires.
  static func canHold<Value>(_ value: Value, object: AnyObject) -> Bool {
    withUnsafeBytes(of: value) {
      $0.count >= MemoryLayout<UnsafeRawPointer>.size
        && $0.loadUnaligned(as: UInt.self) == UInt(bitPattern: ObjectIdentifier(object))
    }
  }

  init<Value>(_ value: Value, object: AnyObject) {
    precondition(Self.canHold(value, object: object), "The value is not a reference to the object.")
    let copy: UnsafeMutableRawPointer = .allocate(
      byteCount: MemoryLayout<Value>.size,
      alignment: MemoryLayout<Value>.alignment
    )
    withUnsafePointer(to: value) { copy.copyMemory(from: $0, byteCount: MemoryLayout<Value>.size) }
    type = Value.self
    bits = copy
  }

  deinit { bits.deallocate() }

  /// Calls `body` with the value, if it is a `Value` and `object` is its object.
  @inline(__always)
  func withValue<Value>(keeping object: AnyObject, _ body: (Value) throws -> Void) rethrows {
    guard type == Value.self, bits.load(as: UInt.self) == UInt(bitPattern: ObjectIdentifier(object))
    else { return }
    try withPointee(of: bits.assumingMemoryBound(to: Value.self), body)
    _fixLifetime(object)
  }
}
