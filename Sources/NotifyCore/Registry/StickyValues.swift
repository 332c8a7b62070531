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

  /// Vacant exactly when it has no value. Unchecked: as `TableEntry`.
  private final class Entry: TableEntry, @unchecked Sendable {
    let key: TopicKey
    let value: AtomicReference<Value> = .init()

    init(_ key: TopicKey) {
      self.key = key
      super.init(hash: key.hash)
    }
  }

  private let table: ConcurrentTable<Entry> = .init()
  private let writer: Locked<ConcurrentTable<Entry>.Writer> = .init(.init())
  private let clock: AtomicCounter = .init()

  func value(of key: TopicKey) -> Value? { entry(key)?.value.load() }

  /// Stores `event`, and returns its version and the value it replaces.
  func keep(_ event: NotifyEvent) -> (version: Int64, replaced: Value?) {
    while true {
      guard let entry = entry(event.key), let old = entry.value.load() else {
        if let version = keepFirst(event) { return (version, nil) }
        continue
      }
      // The version is drawn after `old` was read, so it is the greater if the swap succeeds.
      let new: Value = .init(event, version: clock.add(1))
      if entry.value.replace(old, with: new) { return (new.version, old) }
    }
  }

  func removeValue(of key: TopicKey) -> Value? {
    writer.withLock { writer in
      guard let entry = entry(key), let old = entry.value.exchange(nil) else {
        return nil
      }
      writer.vacate(entry, in: table)
      return old
    }
  }

  private func entry(_ key: TopicKey) -> Entry? { table.find(hash: key.hash) { $0.key == key } }

  /// Returns nil if another post got there first.
  private func keepFirst(_ event: NotifyEvent) -> Int64? {
    writer.withLock { writer in
      let entry: Entry = writer.occupy(entry(event.key), in: table) { Entry(event.key) }
      guard entry.value.isEmpty else { return nil }
      let version: Int64 = clock.add(1)
      _ = entry.value.exchange(Value(event, version: version))
      return version
    }
  }
}
