import NotifyCore

extension PubSubParticipant {
  /// Awaits `handler` for each post to `topic`, one at a time, for as long as this participant lives.
  ///
  /// The handler has the isolation of the place where it is written, and `pubSubDestination` doesn't
  /// move it. A throw is reported as a `.handlerFailed` diagnostic.
  @_disfavoredOverload
  @discardableResult
  public func subscribe<Payload>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: NotifyCenter.Priority = .normal,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    @_inheritActorContext handler:
      @escaping @isolated(any) @Sendable (Self, Payload) async throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.subscription, sender, priority, once: false, fileID, line)
    return notifyCenter.add(Handler(owner: self, awaiting: handler), to: topic, options)
  }

  /// Awaits `handler` for the next post to `topic`.
  @_disfavoredOverload
  @discardableResult
  public func subscribeOnce<Payload>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: NotifyCenter.Priority = .normal,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    @_inheritActorContext handler:
      @escaping @isolated(any) @Sendable (Self, Payload) async throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.subscription, sender, priority, once: true, fileID, line)
    return notifyCenter.add(Handler(owner: self, awaiting: handler), to: topic, options)
  }
}

extension PubSubParticipant where Self: Actor {
  /// Awaits `handler` on this actor for each post to `topic`, one at a time.
  @discardableResult
  public nonisolated func subscribe<Payload>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: NotifyCenter.Priority = .normal,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    handler: @escaping @Sendable (isolated Self, Payload) async throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.subscription, sender, priority, once: false, fileID, line)
    return notifyCenter.add(Handler(actor: self, awaiting: handler), to: topic, options)
  }

  /// Awaits `handler` on this actor for the next post to `topic`.
  @discardableResult
  public nonisolated func subscribeOnce<Payload>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: NotifyCenter.Priority = .normal,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    handler: @escaping @Sendable (isolated Self, Payload) async throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.subscription, sender, priority, once: true, fileID, line)
    return notifyCenter.add(Handler(actor: self, awaiting: handler), to: topic, options)
  }
}
