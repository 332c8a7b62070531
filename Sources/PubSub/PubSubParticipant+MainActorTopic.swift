import NotifyCore

extension PubSubParticipant {
  /// Publishes a payload that stays on the main actor.
  @_disfavoredOverload  // So that a wrong payload for a `NotifyTopic` is told its two types.
  @MainActor
  public func publish<Payload>(
    _ topic: MainActorTopic<Payload>,
    _ payload: Payload,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) {
    notifyCenter.post(topic, payload, from: self, fileID: fileID, line: line)
  }

  /// Publishes to a main-actor topic that has no payload.
  @_disfavoredOverload
  @MainActor
  public func publish(
    _ topic: MainActorTopic<Void>,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) { notifyCenter.post(topic, from: self, fileID: fileID, line: line) }

  /// Calls `handler` on the main actor with each post, for as long as this participant lives.
  @_disfavoredOverload
  @discardableResult
  @MainActor
  public func subscribe<Payload>(
    _ topic: MainActorTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: NotifyCenter.Priority = .normal,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    handler: @escaping @MainActor (Self, Payload) throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.subscription, sender, priority, once: false, fileID, line)
    return notifyCenter.add(handler, of: self, to: topic, options)
  }

  /// Calls `handler` on the main actor with the next post to `topic`.
  @_disfavoredOverload
  @discardableResult
  @MainActor
  public func subscribeOnce<Payload>(
    _ topic: MainActorTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: NotifyCenter.Priority = .normal,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    handler: @escaping @MainActor (Self, Payload) throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.subscription, sender, priority, once: true, fileID, line)
    return notifyCenter.add(handler, of: self, to: topic, options)
  }

  /// Awaits `handler` on the main actor for each post, one at a time, for as long as this participant lives.
  @_disfavoredOverload
  @discardableResult
  @MainActor
  public func subscribe<Payload>(
    _ topic: MainActorTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: NotifyCenter.Priority = .normal,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    handler: @escaping @MainActor (Self, Payload) async throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.subscription, sender, priority, once: false, fileID, line)
    return notifyCenter.add(awaiting: handler, of: self, to: topic, options)
  }

  /// Awaits `handler` on the main actor for the next post to `topic`.
  @_disfavoredOverload
  @discardableResult
  @MainActor
  public func subscribeOnce<Payload>(
    _ topic: MainActorTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: NotifyCenter.Priority = .normal,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    handler: @escaping @MainActor (Self, Payload) async throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.subscription, sender, priority, once: true, fileID, line)
    return notifyCenter.add(awaiting: handler, of: self, to: topic, options)
  }

  /// Ends this participant's subscriptions to the topic's name: all, or those made with `sender`.
  @_disfavoredOverload
  public func unsubscribe<Payload>(_ topic: MainActorTopic<Payload>, from sender: AnyObject? = nil)
  {
    notifyCenter.removeSubscriptions(of: self, to: topic, from: sender)
  }
}
