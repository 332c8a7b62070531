import NotifyCore

extension PubSubParticipant {
  /// Calls `handler` with each post to `topic`, for as long as this participant lives.
  ///
  /// The handler has the isolation of the place where it is written. If it has none, it runs at
  /// the center's `pubSubDestination`. A participant may subscribe to one name several times.
  ///
  /// - Parameters:
  ///   - topic: A string or a typed topic.
  ///   - sender: Hear only this object's posts. It is held weakly.
  ///   - priority: Higher priorities are called first.
  ///   - fileID: The file that `summary` shows.
  ///   - line: The line that `summary` shows.
  ///   - handler: Gets the participant, so that it need not capture it, and the payload.
  /// - Returns: A token for cancelling this one subscription. It need not be kept.
  @_disfavoredOverload
  @discardableResult
  public func subscribe<Payload>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: NotifyCenter.Priority = .normal,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    @_inheritActorContext handler: @escaping @isolated(any) @Sendable (Self, Payload) throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.subscription, sender, priority, once: false, fileID, line)
    return notifyCenter.add(inheriting(handler), to: topic, options)
  }

  /// Calls `handler` at `destination` with each post, for as long as this participant lives.
  @discardableResult
  public func subscribe<Payload>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: NotifyCenter.Priority = .normal,
    on destination: NotifyCenter.Destination,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    handler: @escaping @Sendable (Self, Payload) throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.subscription, sender, priority, once: false, fileID, line)
    return notifyCenter.add(Handler(owner: self, on: destination, handler), to: topic, options)
  }

  /// Calls `handler` with the next post to `topic`. Other subscriptions to it go on.
  @_disfavoredOverload
  @discardableResult
  public func subscribeOnce<Payload>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: NotifyCenter.Priority = .normal,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    @_inheritActorContext handler: @escaping @isolated(any) @Sendable (Self, Payload) throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.subscription, sender, priority, once: true, fileID, line)
    return notifyCenter.add(inheriting(handler), to: topic, options)
  }

  /// Calls `handler` at `destination` with the next post to `topic`.
  @discardableResult
  public func subscribeOnce<Payload>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: NotifyCenter.Priority = .normal,
    on destination: NotifyCenter.Destination,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    handler: @escaping @Sendable (Self, Payload) throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.subscription, sender, priority, once: true, fileID, line)
    return notifyCenter.add(Handler(owner: self, on: destination, handler), to: topic, options)
  }

  private func inheriting<Payload>(
    _ handler: @escaping @isolated(any) @Sendable (Self, Payload) throws -> Void
  ) -> Handler<Payload> {
    Handler(owner: self, fallback: notifyCenter.pubSubDestination, handler)
  }
}

extension PubSubParticipant where Self: Actor {
  /// Calls `handler` on this actor with each post to `topic`, in order, for as long as it lives.
  @discardableResult
  public nonisolated func subscribe<Payload>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: NotifyCenter.Priority = .normal,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    handler: @escaping @Sendable (isolated Self, Payload) throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.subscription, sender, priority, once: false, fileID, line)
    return notifyCenter.add(Handler(actor: self, handler), to: topic, options)
  }

  /// Calls `handler` on this actor with the next post to `topic`.
  @discardableResult
  public nonisolated func subscribeOnce<Payload>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: NotifyCenter.Priority = .normal,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    handler: @escaping @Sendable (isolated Self, Payload) throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.subscription, sender, priority, once: true, fileID, line)
    return notifyCenter.add(Handler(actor: self, handler), to: topic, options)
  }
}
