/// A value behind a reference.
final class Box<Value> {
  let value: Value

  init(_ value: Value) { self.value = value }
}

/// A variable behind a reference, with no run-time check for overlapping access. Its user has a lock, and
/// runs nothing during an access that could reach it.
final class Cell<Value> {
  @exclusivity(unchecked) var value: Value

  init(_ value: consuming Value) { self.value = value }
}
