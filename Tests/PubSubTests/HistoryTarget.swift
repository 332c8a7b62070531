import Dispatch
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
  /// Runs the calls that are waiting for the main actor now.
  func drain()
}

struct ObserveRequest {
  let topic: Int?
  let sender: Probe?
  let owner: Probe?
  let priority: Int
  let isOnce: Bool
  let isSticky: Bool
  let isOnMainActor: Bool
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
      if request.isOnMainActor, let owner = request.owner {
        return center.observe(
          topic,
          from: sender,
          priority: priority,
          once: request.isOnce,
          owner: owner
        ) { @MainActor in call($1) }
      } else if request.isOnMainActor {
        return center.observe(topic, from: sender, priority: priority, once: request.isOnce) {
          @MainActor in call($0)
        }
      }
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

  func drain() { center.flush(blockingUntil: .distantFuture) }
}
