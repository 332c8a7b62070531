import Dispatch

/// What a publisher stands for: a topic's posts in one center, from one sender or any.
///
/// Unchecked: `sender` is written once, in `init`.
final class PostSource<Payload: Sendable>: Equatable, @unchecked Sendable {
  let center: NotifyCenter
  let topic: NotifyTopic<Payload>
  private(set) weak var sender: AnyObject?
  private let senderID: ObjectIdentifier?
  private let location: SourceLocation
  private let isOnMainActor: Bool

  init(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject?,
    in center: NotifyCenter,
    at location: SourceLocation,
    isolation: (any Actor)?
  ) {
    isOnMainActor = isolation === MainActor.shared
    self.center = center
    self.topic = topic
    self.location = location
    senderID = sender.map(ObjectIdentifier.init)
    if let sender, center.dispatcher.canHoldWeakly(sender, as: "a sender", topic.key, location) {
      self.sender = sender
    }
  }

  /// SwiftUI subscribes again when a view's publisher differs from the last.
  static func == (left: PostSource, right: PostSource) -> Bool {
    left.center === right.center && left.topic.listensAlike(right.topic)
      && left.senderID == right.senderID && left.sender === right.sender
      && left.isOnMainActor == right.isOnMainActor
  }

  func subscribe(_ subscriber: @escaping (Payload) -> Int) -> DemandSubscription<Payload> {
    DemandSubscription(
      startsAtFirstDemand: topic.stickyPartCount > 0,
      keeping: topic.buffering.capacity ?? 0,
      per: topic.buffering.keys,
      serialize: makeSerializer(),
      start: start,
      subscriber: subscriber
    )
  }

  private func makeSerializer() -> DemandSubscription<Payload>.Serializer {
    // Posts come there by themselves, but a request may be made anywhere.
    guard !isOnMainActor else {
      return { if MainQueue.isCurrent { $0() } else { DispatchQueue.main.async(execute: $0) } }
    }
    return { [turnstile = Turnstile(), work = center.dispatcher.scheduler.work] in
      if !turnstile.hold(on: .current, $0) { turnstile.leave(work.enter(), sticky: nil, $0) }
    }
  }

  private func start(_ receive: @escaping @Sendable (Payload) -> BufferGauge.Intake) -> () -> Void {
    let sender: AnyObject? = sender
    // A sender that is gone will post nothing. It must not turn into "any sender".
    guard sender != nil || senderID == nil else { return {} }
    let options: ObserverOptions = .init(
      role: .handler,
      sender: Sender(object: sender),
      location: location
    )
    let destination: Destination = isOnMainActor ? Destination(.mainActor) : .postingThread
    return center.dispatcher.listen(to: topic, options, on: destination, receive).cancel
  }
}
