import Foundation

/// A subscriber's demand for a topic's posts: all of a Combine subscription but its types.
///
/// Unchecked: `state` is locked, and the subscriber is called under `delivery` alone.
final class DemandSubscription<Payload: Sendable>: @unchecked Sendable {
  /// Takes a payload, and returns how many more it wants.
  typealias Subscriber = (Payload) -> Int
  /// Adds an observer that calls the closure while it holds the lock, and returns what removes it.
  typealias Start = (RecursiveLock, @escaping @Sendable (Payload) -> Payload?) -> () -> Void

  private struct State {
    /// Nil once cancelled.
    var subscriber: Subscriber?
    /// Nil once started.
    var start: Start?
    var stop: (() -> Void)?
    /// `Int.max` is unlimited.
    var demand: Int = 0
    /// Payloads that wait for demand.
    var kept: Deque<Payload> = .init()

    mutating func addDemand(_ count: Int) { demand = count < .max - demand ? demand + count : .max }
  }

  private let state: Locked<State>
  private let capacity: Int
  /// Combine's subscribers must be called one at a time, and may post or cancel from inside.
  private let delivery: RecursiveLock = .init()

  /// A sticky topic starts at the first demand, so that its replay isn't dropped. Up to `capacity`
  /// payloads that are not demanded wait until they are.
  init(
    startsAtFirstDemand: Bool,
    keeping capacity: Int,
    start: @escaping Start,
    subscriber: @escaping Subscriber
  ) {
    self.capacity = capacity
    state = Locked(State(subscriber: subscriber, start: start))
    if !startsAtFirstDemand { startIfNeeded() }
  }

  func request(_ count: Int) {
    guard count > 0 else { return }
    let hasKept: Bool = state.withLock { state in
      state.addDemand(count)
      return !state.kept.isEmpty
    }
    if hasKept { delivery.withLock(deliverKept) }
    startIfNeeded()
  }

  /// Doesn't wait for a call that is running.
  func cancel() {
    // Moved out, so that the subscriber is released after unlocking.
    var old: State = .init()
    state.withLock { swap(&$0, &old) }
    old.stop?()
  }

  private func startIfNeeded() {
    guard let start = state.withLock({ $0.start.take() }) else { return }
    // The observer keeps this subscription alive until it is cancelled, as Combine expects.
    let stop: () -> Void = start(delivery) { self.offer($0) }
    let isCancelled: Bool = state.withLock { state in
      if state.subscriber != nil { state.stop = stop }
      return state.subscriber == nil
    }
    if isCancelled { stop() }
  }

  /// Returns the payload that had to go, if any.
  private func offer(_ payload: Payload) -> Payload? {
    let dropped: Payload? = state.withLock { state in
      guard state.subscriber != nil else { return nil }
      return state.kept.append(payload, keepingNewest: max(capacity, state.demand))
    }
    deliverKept()
    return dropped
  }

  private func deliverKept() {
    while let (subscriber, payload) = takeDemanded() {
      let more: Int = subscriber(payload)
      if more > 0 { state.withLock { $0.addDemand(more) } }
    }
  }

  private func takeDemanded() -> (Subscriber, Payload)? {
    state.withLock { state in
      guard state.demand > 0, let subscriber = state.subscriber, let payload = state.kept.popFirst()
      else { return nil }
      if state.demand < .max { state.demand -= 1 }
      return (subscriber, payload)
    }
  }
}
