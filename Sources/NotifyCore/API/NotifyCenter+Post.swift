extension NotifyCenter {
  /// Posts `payload` to the observers of `topic`.
  ///
  /// Nonisolated handlers run before this returns, and so do main-actor handlers when you post from
  /// the main actor. Calls bound for other actors and for queues wait there in order.
  ///
  /// - Parameters:
  ///   - topic: The topic to post to. ``NotifyTopic/all`` is for observing only.
  ///   - payload: What observers receive. A ``NotifyEvent`` passes on its data and `userInfo`.
  ///   - sender: The object that observers may filter by.
  public func post<Payload>(
    _ topic: NotifyTopic<Payload>,
    _ payload: Payload,
    from sender: AnyObject? = nil
  ) {
    guard !topic.isSticky, Payload.self != NotifyEvent.self else {
      return postAsEvent(topic, payload, from: sender)
    }
    guard let thread = beginPost(to: topic.key) else { return }
    deliver(
      payload,
      to: topic.key,
      PostOptions(sender: sender, senderKey: SenderKey(sender)),
      on: thread
    )
    finishPost(on: thread)
    _fixLifetime(sender)
  }

  /// Posts to the observers of a topic that has no payload.
  public func post(_ topic: NotifyTopic<Void>, from sender: AnyObject? = nil) {
    post(topic, (), from: sender)
  }

  /// Posts untyped data.
  package func post(
    _ topic: NotifyTopic<NotifyEvent>,
    data: (any Sendable)?,
    from sender: AnyObject
  ) {
    post(NotifyEvent(topic.key, data: data, sender: sender), isSticky: topic.isSticky, from: sender)
  }

  @inline(never)
  private func postAsEvent<Payload>(
    _ topic: NotifyTopic<Payload>,
    _ payload: Payload,
    from sender: AnyObject?
  ) {
    post(
      NotifyEvent(topic.key, payload: payload, sender: sender),
      isSticky: topic.isSticky,
      from: sender
    )
  }

  private func post(_ event: NotifyEvent, isSticky: Bool, from sender: AnyObject?) {
    guard !event.key.isAll else {
      return report(
        .invalidArgument,
        event.key,
        "This topic is for observing only. Post to a named topic."
      )
    }
    guard let thread = beginPost(to: event.key) else { return }
    var envelope: PostOptions = .init(senderKey: SenderKey(sender))
    let replaced: StickyValues.Value? = isSticky ? keep(event, &envelope) : nil
    deliver(event, to: event.key, envelope, on: thread)
    // Released last: its `deinit` may post, and that post is the later one.
    _fixLifetime(replaced)
    finishPost(on: thread)
  }

  /// Makes `event` its topic's last value, and returns the one it replaces.
  private func keep(_ event: NotifyEvent, _ envelope: inout PostOptions) -> StickyValues.Value? {
    // First, or a waiting call could post a newer value that observers would get before this one.
    if MainQueue.isCurrent {
      mainLane.catchUpOnMainActor()
      envelope.hasCaughtUpOnMainActor = true
    }
    let (version, replaced): (Int64, StickyValues.Value?) = stickyValues.keep(event.withoutSender)
    envelope.sticky.version = version
    return replaced
  }
}
