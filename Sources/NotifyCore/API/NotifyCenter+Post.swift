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
    // Not `withDispatcher`, whose closure would be left out of line.
    switch storage {
    case .own(let dispatcher): dispatcher.post(topic, payload, from: sender)
    case .shared: Self.sharedDispatcher.post(topic, payload, from: sender)
    }
  }

  /// Posts to the observers of a topic that has no payload.
  public func post(_ topic: NotifyTopic<Void>, from sender: AnyObject? = nil) {
    post(topic, (), from: sender)
  }
}
