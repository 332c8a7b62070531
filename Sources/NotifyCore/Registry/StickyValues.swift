/// The last value of each sticky topic. Replacing and reading one take no lock; only a name's
/// first value, and its removal, change the table.
final class StickyValues: Sendable {
  /// Unchecked: as `FlaggedObject`. Its own properties are constants.
  final class Value: FlaggedObject, @unchecked Sendable {
    let event: NotifyEvent
    let type: any Sendable.Type
    /// Grows from each value to the next, across names. Never zero.
    let version: Int64

    fileprivate init(
      _ event: NotifyEvent,
      type: any Sendable.Type,
      version: Int64,
      after old: Value?
    ) {
      (self.event, self.type, self.version) = (event, type, version)
      super.init(flags: old?.type == type ? old?.flags ?? 0 : 0)
    }

    /// Whether the name is known to have a keeper of its type.
    var isKept: Bool { flags != 0 }

    func markAsKept() { _ = insertFlags(1) }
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

  /// No value has a greater version.
  var currentVersion: Int64 { clock.value }

  /// Gives a post its place among the sticky values, whether it is kept or not.
  func drawVersion() -> Int64 { clock.add(1) }

  func value(of key: TopicKey) -> Value? { entry(key)?.value.load() }

  /// Stores `event`, and returns the new value and the one it replaces.
  func keep(_ event: NotifyEvent, of type: any Sendable.Type) -> (new: Value, old: Value?) {
    while true {
      guard let entry = entry(event.key), let old = entry.value.load() else {
        if let first = keepFirst(event, of: type) { return (first, nil) }
        continue
      }
      // The version is drawn after `old` was read, so it is the greater if the swap succeeds.
      let new: Value = .init(event, type: type, version: drawVersion(), after: old)
      if entry.value.replace(old, with: new) { return (new, old) }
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
  private func keepFirst(_ event: NotifyEvent, of type: any Sendable.Type) -> Value? {
    writer.withLock { writer in
      let entry: Entry = writer.occupy(entry(event.key), in: table) { Entry(event.key) }
      guard entry.value.isEmpty else { return nil }
      let first: Value = .init(event, type: type, version: drawVersion(), after: nil)
      _ = entry.value.exchange(first)
      return first
    }
  }
}
