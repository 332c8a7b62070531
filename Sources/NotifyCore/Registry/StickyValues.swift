/// The last value of each sticky topic. Replacing and reading one take no lock; only a name's
/// first value, and its removal, change the table.
final class StickyValues: Sendable {
  final class Value: Sendable {
    let event: NotifyEvent
    /// Grows from each value of a name to the next. Never zero.
    let version: Int64

    fileprivate init(_ event: NotifyEvent, version: Int64) {
      self.event = event
      self.version = version
    }
  }

  /// Vacant exactly when its cell is empty. Unchecked: as `NameTableEntry`.
  private final class Shelf: NameTableEntry, @unchecked Sendable {
    let value: AtomicReference<Value> = .init()
  }

  private let names: ConcurrentTable = .init()
  private let writer: Locked<ConcurrentTable.Writer> = .init(ConcurrentTable.Writer())
  private let clock: AtomicCounter = .init()

  func value(of key: TopicKey) -> Value? { shelf(key)?.value.load() }

  /// Stores `event`, and returns its version and the value it replaces.
  func keep(_ event: NotifyEvent) -> (version: Int64, replaced: Value?) {
    while true {
      guard let shelf = shelf(event.key), let old = shelf.value.load() else {
        if let version = keepFirst(event) { return (version, nil) }
        continue
      }
      // The version is drawn after `old` was read, so it is the greater if the swap succeeds.
      let new: Value = .init(event, version: clock.add(1))
      if shelf.value.replace(old, with: new) { return (new.version, old) }
    }
  }

  func removeValue(of key: TopicKey) -> Value? {
    writer.withLock { writer in
      guard let shelf: Shelf = writer.find(key, .none), let old = shelf.value.exchange(nil) else {
        return nil
      }
      writer.vacate(shelf, in: names)
      return old
    }
  }

  private func shelf(_ key: TopicKey) -> Shelf? { names.find(key, .none) }

  /// Returns nil if another post got there first.
  private func keepFirst(_ event: NotifyEvent) -> Int64? {
    writer.withLock { writer in
      let shelf: Shelf = writer.occupy(event.key, .none, in: names) {
        Shelf(key: event.key, sender: .none)
      }
      guard shelf.value.isEmpty else { return nil }
      let version: Int64 = clock.add(1)
      _ = shelf.value.exchange(Value(event, version: version))
      return version
    }
  }
}
