/// A subscriber's demand for a topic's posts: all of a Combine subscription but its types.
///
/// Unchecked: `state` is locked, and the subscriber is called through `serialize` alone.
final class DemandSubscription<Payload: Sendable>: @unchecked Sendable {
  /// Takes a payload, and returns how many more it wants.
  typealias Subscriber = (Payload) -> Int
  /// Adds an observer that calls the closure, and returns what removes it.
  typealias Start = (@escaping @Sendable (Payload) -> BufferGauge.Intake) -> () -> Void
  /// Runs a closure, now or later, while no other thread runs one. Combine's subscribers must be called one
  /// at a time, and may post or cancel from inside.
  typealias Serializer = (@escaping @Sendable () -> Void) -> Void

  private struct State {
    /// Nil once cancelled.
    var subscriber: Subscriber?
    /// Nil once started.
    var start: Start?
    var stop: (() -> Void)?
    /// `Int.max` is unlimited.
    var demand: Int = 0
    /// Payloads that wait for demand.
    var kept: UnreadPayloads<Payload> = .init()

    mutating func addDemand(_ count: Int) { demand = count < .max - demand ? demand + count : .max }
  }

  private let state: Locked<State>
  private let capacity: Int
  private let keys: PayloadKeys?
  private let serialize: Serializer

  /// A sticky topic starts at the first demand, so that its replay isn't dropped. Up to `capacity`
  /// payloads of each key that are not demanded wait until they are.
  init(
    startsAtFirstDemand: Bool,
    keeping capacity: Int,
    per keys: PayloadKeys? = nil,
    serialize: @escaping Serializer,
    start: @escaping Start,
    subscriber: @escaping Subscriber
  ) {
    (self.capacity, self.keys, self.serialize) = (capacity, keys, serialize)
    state = Locked(State(subscriber: subscriber, start: start))
    if !startsAtFirstDemand { startIfNeeded() }
  }

  func request(_ count: Int) {
    guard count > 0 else { return }
    let dueCount: Int = state.withLock { state in
      state.addDemand(count)
      return capacity == 0 ? 0 : min(count, state.kept.count)
    }
    if dueCount > 0 { serialize { self.deliver(dueCount) } }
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
    let stop: () -> Void = start { self.offer($0) }
    let isCancelled: Bool = state.withLock { state in
      if state.subscriber != nil { state.stop = stop }
      return state.subscriber == nil
    }
    if isCancelled { stop() }
  }

  private func offer(_ payload: Payload) -> BufferGauge.Intake {
    let entry: UnreadPayloads<Payload>.Entry = .init(payload, capacity == 0 ? nil : keys)
    let (dropped, unread): (UnreadPayloads<Payload>.Taken?, Int) = state.withLock { state in
      guard state.subscriber != nil else { return (nil, 0) }
      return (
        state.kept.append(
          entry,
          keepingNewest: capacity == 0 ? .max : max(capacity, state.demand)
        ), state.kept.count
      )
    }
    serialize { self.capacity == 0 ? self.deliverOrDropFirst() : self.deliver(1) }
    return dropped.map { _ in .overflowed } ?? .kept(unread: unread)
  }

  /// It goes by the demand at the payload's turn, since the subscriber may be about to ask for more.
  private func deliverOrDropFirst() {
    guard let (subscriber, payload) = takeDemanded() else {
      _ = state.withLock { $0.kept.popFirst() }
      return
    }
    let more: Int = subscriber(payload)
    if more > 0 { state.withLock { $0.addDemand(more) } }
  }

  /// Delivers so many, and as many more as the subscriber then asks for. Other posts bring their own turns.
  private func deliver(_ count: Int) {
    var remaining: Int = count
    while remaining > 0, let (subscriber, payload) = takeDemanded() {
      let more: Int = subscriber(payload)
      remaining -= 1
      guard more > 0 else { continue }
      remaining += state.withLock { state in
        state.addDemand(more)
        return min(more, state.kept.count)
      }
    }
  }

  private func takeDemanded() -> (Subscriber, Payload)? {
    state.withLock { state -> (Subscriber, UnreadPayloads<Payload>.Taken)? in
      guard state.demand > 0, let subscriber = state.subscriber, let payload = state.kept.popFirst()
      else { return nil }
      if state.demand < .max { state.demand -= 1 }
      return (subscriber, payload)
    }.map { ($0, $1.payload) }
  }
}
