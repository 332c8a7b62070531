/// A value behind a reference. Unchecked: its users share only values that are safe to.
final class Box<Value>: Link, @unchecked Sendable {
  let value: Value

  init(_ value: Value) { self.value = value }
}

/// A variable behind a reference, with no run-time check for overlapping access. Its user has a lock, and
/// runs nothing during an access that could reach it.
final class Cell<Value> {
  @exclusivity(unchecked) var value: Value

  init(_ value: consuming Value) { self.value = value }
}

/// A counter that has several owners.
final class SharedCounter: Sendable {
  let count: AtomicCounter = .init()
}
