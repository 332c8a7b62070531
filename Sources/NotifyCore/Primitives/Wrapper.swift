// Invariants: a conforming type is a struct that stores its wrapped value and nothing else. So the two are
// laid out alike.

/// A struct that gives a value another type.
protocol Wrapper {
  associatedtype Wrapped
}

extension Wrapper {
  /// Calls `body` with `value` as this type, without the copy that making one would take.
  @inline(__always)
  static func wrapping(_ value: Wrapped, _ body: (Self) -> Void) {
    precondition(MemoryLayout<Self>.size == MemoryLayout<Wrapped>.size, "It stores more.")
    view(value, body)
  }
}
