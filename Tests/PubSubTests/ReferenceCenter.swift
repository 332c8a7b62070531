import TestSupport

/// The rules at their plainest: one array, filtered and sorted for each post.
final class ReferenceCenter: HistoryTarget {
  private final class Entry {
    var topic: Int?
    var priority = 0
    var taskName: String?
    var handler: Listener = { _ in }
    weak var owner: Probe?
    weak var sender: Probe?
    var (hasOwner, hasSender, isOnce, hasEnded, isSticky) = (false, false, false, false, false)
    var (isOnMainActor, isSpent) = (false, false)
    var newestValue = 0
    /// Whose waiting calls keep their order. Nil is this file.
    var recipient: Probe? { owner }
    var ownerID: ObjectIdentifier?

    var isLive: Bool { !isSpent && isAlive }
    var isAlive: Bool { !hasEnded && (!hasOwner || owner != nil) && (!hasSender || sender != nil) }
  }

  private struct Call {
    let number: Int
    let entry: Entry
    let value: Int
    let isSticky: Bool
  }

  private var waiting: [Call] = []
  private var callCount = 0
  /// The recipients that are inside a waiting call.
  private var running: [Probe?] = []
  private var entries: [Entry] = []
  private var lastValues: [Int: Int] = [:]

  func observe(_ request: ObserveRequest, _ handler: @escaping Listener) -> () -> Void {
    let entry = Entry()
    (entry.topic, entry.priority, entry.handler) = (request.topic, request.priority, handler)
    (entry.owner, entry.hasOwner) = (request.owner, request.owner != nil)
    (entry.sender, entry.hasSender) = (request.sender, request.sender != nil)
    (entry.isOnce, entry.isSticky) = (request.isOnce, request.isSticky && request.topic != nil)
    (entry.isOnMainActor, entry.ownerID) = (
      request.isOnMainActor, request.owner.map(ObjectIdentifier.init)
    )
    entries.append(entry)
    if request.isSticky, !entry.hasSender, let value = request.topic.flatMap({ lastValues[$0] }) {
      var horizon: Int?
      offer(entry, value, isSticky: true, &horizon)
    }
    return { entry.hasEnded = true }
  }

  func addTask(_ name: String, topic: Int, priority: Int, _ handler: @escaping Listener) {
    let entry = task(name, topic: topic) ?? Entry()
    (entry.topic, entry.priority, entry.taskName, entry.handler) = (topic, priority, name, handler)
    entries.removeAll { $0 === entry }
    entries.append(entry)
  }

  func removeTask(_ name: String, topic: Int) { task(name, topic: topic)?.hasEnded = true }

  func post(_ value: Int, topic: Int, sender: Probe?, isSticky: Bool) {
    if isSticky { lastValues[topic] = value }
    let audience = entries.enumerated()
      .filter { ($1.topic ?? topic) == topic && (!$1.hasSender || $1.sender === sender) }
      .sorted { ($1.element.priority, $0.offset) < ($0.element.priority, $1.offset) }
    var horizon: Int?
    for (_, entry) in audience { offer(entry, value, isSticky: isSticky, &horizon) }
  }

  func removeObserver(_ owner: Probe) {
    for entry in entries where entry.owner === owner { entry.hasEnded = true }
  }

  func removeLastValue(topic: Int) -> Int? { lastValues.removeValue(forKey: topic) }

  func observerCount(topic: Int) -> Int { entries.count { $0.topic == topic && $0.isLive } }

  private func task(_ name: String, topic: Int) -> Entry? {
    entries.first { $0.taskName == name && $0.topic == topic && $0.isLive }
  }

  func drain() { run(through: callCount) { _ in true } }

  private func offer(
    _ entry: Entry,
    _ value: Int,
    isSticky: Bool,
    _ horizon: inout Int?
  ) {
    guard entry.isLive else { return }
    if entry.isOnMainActor, !isOnMainActor {
      (entry.isSpent, callCount) = (entry.isOnce, callCount + 1)

      return waiting.append(
        Call(number: callCount, entry: entry, value: value, isSticky: isSticky)
      )
    }
    if entry.isOnMainActor {
      horizon = horizon ?? callCount
      if !running.contains(where: { $0 === entry.recipient }) {
        run(through: horizon ?? 0) { $0.ownerID == entry.ownerID }
      }
    }
    if entry.isLive { call(entry, value, isSticky: isSticky) }
  }

  private func run(through horizon: Int, where isWanted: (Entry) -> Bool) {
    while let index = waiting.firstIndex(where: { $0.number <= horizon && isWanted($0.entry) }) {
      let next = waiting.remove(at: index)
      guard next.entry.isAlive else { continue }
      running.append(next.entry.recipient)
      call(next.entry, next.value, isSticky: next.isSticky)
      running.removeLast()
    }
  }

  /// A history posts ever greater values, so a value also tells its age.
  private func call(_ entry: Entry, _ value: Int, isSticky: Bool) {
    if isSticky, entry.isSticky {
      guard value > entry.newestValue else { return }
      entry.newestValue = value
    }
    entry.hasEnded = entry.isOnce
    withExtendedLifetime(entry.owner) { entry.handler(value) }
  }
}
