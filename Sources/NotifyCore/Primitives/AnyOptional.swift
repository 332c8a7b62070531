// Invariants: an optional that has a value starts with that, laid out as it is alone.

/// An optional of any type.
protocol AnyOptional {
  var content: Any? { get }

  /// Calls `body` with the value, in place, and returns true, if there is one. `Value` is the wrapped type.
  func unwrap<Value>(into body: (Value) -> Void) -> Bool
}

extension Optional: AnyOptional {
  var content: Any? { map { $0 } }

  func unwrap<Value>(into body: (Value) -> Void) -> Bool {
    precondition(Value.self == Wrapped.self, "The two types differ.")
    guard self != nil else { return false }
    view(self, body)
    return true
  }
}
