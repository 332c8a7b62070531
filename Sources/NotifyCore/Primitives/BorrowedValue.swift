// A value of any type, passed on without being copied or boxed.
//
// Invariants: `pointer` points to a value of `type`, which `lend` keeps alive until its closure
// returns. A `BorrowedValue` can't be copied, and is not moved out of that closure.

/// A value on a caller's stack, with its type erased.
struct BorrowedValue: ~Copyable {
  let type: any Any.Type
  private let pointer: UnsafeRawPointer

  @inline(__always)
  static func lend<Value>(_ value: Value, to body: (consuming BorrowedValue) -> Void) {
    withUnsafePointer(to: value) { body(BorrowedValue(type: Value.self, pointer: $0)) }
  }

  /// A view of the same value, for use while whatever holds this one is being changed.
  @inline(__always)
  func reborrow() -> BorrowedValue { BorrowedValue(type: type, pointer: pointer) }

  /// Calls `body` with the value, and returns true, if it is exactly a `Value`.
  @inline(__always)
  func ifExactly<Value>(_: Value.Type, _ body: (Value) -> Void) -> Bool {
    guard type == Value.self else { return false }
    withPointee(of: pointer.assumingMemoryBound(to: Value.self), body)
    return true
  }

  /// A copy of the value. Its lender vouches that it is `Sendable`.
  var boxed: any Sendable {
    func box<Value>(_: Value.Type) -> Any { pointer.assumingMemoryBound(to: Value.self).pointee }
    return assumingSendable(_openExistential(type, do: box))
  }
}

/// Passes on the value at `pointer` in place. Plain `pointee` would copy it, and so retain.
@inline(__always)
func withPointee<Value: ~Copyable>(
  of pointer: UnsafePointer<Value>,
  _ body: (borrowing Value) throws -> Void
) rethrows {
  try body(pointer.pointee)
}
