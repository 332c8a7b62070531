import PriorityTasks
import TestSupport

/// What a history asks of a center. Topics are small numbers, and nil is `.all`.
protocol HistoryTarget {
  typealias Listener = @Sendable (Int) -> Void

  /// Returns a function that cancels.
  func observe(_ request: ObserveRequest, _ handler: @escaping Listener) -> () -> Void
  func addTask(_ name: String, topic: Int, priority: Int, _ handler: @escaping Listener)
  func removeTask(_ name: String, topic: Int)
  func post(_ value: Int, topic: Int, sender: Probe?, isSticky: Bool)
  func removeObserver(_ owner: Probe)
  func removeLastValue(topic: Int) -> Int?
  func observerCount(topic: Int) -> Int
}

struct ObserveRequest {
  let topic: Int?
  let sender: Probe?
  let owner: Probe?
  let priority: Int
  let isOnce: Bool
  let isSticky: Bool
}

struct RealCenter: HistoryTarget {
  let center = NotifyCenter()

  func topic(_ index: Int, isSticky: Bool = false) -> NotifyTopic<Int> {
    NotifyTopic(name: "topic \(index)", sticky: isSticky)
  }

  func observe(_ request: ObserveRequest, _ handler: @escaping Listener) -> () -> Void {
    func add<Payload>(
      _ topic: NotifyTopic<Payload>,
      _ call: @escaping @Sendable (Payload) -> Void
    )
      -> ObserverToken
    {
      let (sender, priority) = (request.sender, NotifyCenter.Priority(rawValue: request.priority))
      guard let owner = request.owner else {
        return center.observe(
          topic,
          from: sender,
          priority: priority,
          once: request.isOnce,
          handler: call
        )
      }
      return center.observe(
        topic,
        from: sender,
        priority: priority,
        once: request.isOnce,
        owner: owner
      ) { call($1) }
    }
    guard let index = request.topic else {
      return add(.all) { handler($0.data as? Int ?? -1) }.cancel
    }
    return add(topic(index, isSticky: request.isSticky), handler).cancel
  }

  func addTask(_ name: String, topic index: Int, priority: Int, _ handler: @escaping Listener) {
    center.tasks(for: topic(index)).add(name, priority: .init(rawValue: priority), task: handler)
  }

  func removeTask(_ name: String, topic index: Int) { center.tasks(for: topic(index)).remove(name) }

  func post(_ value: Int, topic index: Int, sender: Probe?, isSticky: Bool) {
    center.post(topic(index, isSticky: isSticky), value, from: sender)
  }

  func removeObserver(_ owner: Probe) { center.removeObserver(owner) }

  func removeLastValue(topic index: Int) -> Int? { center.removeLastValue(of: topic(index)) }

  func observerCount(topic index: Int) -> Int { center.observerCount(for: topic(index)) }
}

/// The rules at their plainest: one array, filtered and sorted for each post.
final class ReferenceCenter: HistoryTarget {
  private final class Entry {
    var topic: Int?
    var priority = 0
    var taskName: String?
    var handler: Listener = { _ in }
    weak var owner: Probe?
    weak var sender: Probe?
    var (hasOwner, hasSender, isOnce, hasEnded, isReplaying) = (false, false, false, false, false)
    var newestReplayed = 0

    var isLive: Bool { !hasEnded && (!hasOwner || owner != nil) && (!hasSender || sender != nil) }
  }

  private var entries: [Entry] = []
  private var lastValues: [Int: Int] = [:]

  func observe(_ request: ObserveRequest, _ handler: @escaping Listener) -> () -> Void {
    let entry = Entry()
    (entry.topic, entry.priority, entry.handler) = (request.topic, request.priority, handler)
    (entry.owner, entry.hasOwner) = (request.owner, request.owner != nil)
    (entry.sender, entry.hasSender) = (request.sender, request.sender != nil)
    entry.isOnce = request.isOnce
    entries.append(entry)
    if request.isSticky, !entry.hasSender, let value = request.topic.flatMap({ lastValues[$0] }) {
      entry.isReplaying = true
      call(entry, value, isSticky: true)
      entry.isReplaying = false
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
    for (_, entry) in audience { call(entry, value, isSticky: isSticky) }
  }

  func removeObserver(_ owner: Probe) {
    for entry in entries where entry.owner === owner { entry.hasEnded = true }
  }

  func removeLastValue(topic: Int) -> Int? { lastValues.removeValue(forKey: topic) }

  func observerCount(topic: Int) -> Int { entries.count { $0.topic == topic && $0.isLive } }

  private func task(_ name: String, topic: Int) -> Entry? {
    entries.first { $0.taskName == name && $0.topic == topic && $0.isLive }
  }

  /// A history posts ever greater values, so a value also tells its age.
  private func call(_ entry: Entry, _ value: Int, isSticky: Bool) {
    guard entry.isLive, !isSticky || value > entry.newestReplayed else { return }
    if isSticky, entry.isReplaying { entry.newestReplayed = value }
    entry.hasEnded = entry.isOnce
    withExtendedLifetime(entry.owner) { entry.handler(value) }
  }
}
