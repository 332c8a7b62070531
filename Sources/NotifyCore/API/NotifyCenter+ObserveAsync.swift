extension NotifyCenter {
  /// Awaits `handler` for each post to `topic`, for as long as the returned token lives.
  ///
  /// Its calls run one at a time, in order, with the isolation of the place where it is written. One
  /// that is suspended holds up no other observer. A throw is reported as a `.handlerFailed`
  /// diagnostic. Ending the observation drops the waiting calls, and cancels the running one, unless that
  /// is what ends it.
  @_disfavoredOverload
  public func observe<Payload>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: Priority = .normal,
    once: Bool = false,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    @_inheritActorContext handler: @escaping @isolated(any) @Sendable (Payload) async throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.handler, sender, priority, once: once, fileID, line)
    return add(Handler(awaiting: handler), to: topic, options)
  }

  /// Awaits `handler` for each post to `topic`, one at a time, for as long as `owner` lives.
  ///
  /// ```swift
  /// center.observe(.didLogin, owner: self) { (self, user) in try await self.load(user) }
  /// ```
  ///
  /// The owner is held for the length of each call.
  @_disfavoredOverload
  @discardableResult
  public func observe<Payload, Owner: AnyObject & Sendable>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: Priority = .normal,
    once: Bool = false,
    owner: Owner,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    @_inheritActorContext handler:
      @escaping @isolated(any) @Sendable (Owner, Payload) async throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.handler, sender, priority, once: once, fileID, line)
    return add(Handler(owner: owner, awaiting: handler), to: topic, options)
  }

  /// Awaits `handler` on the actor `owner` for each post, one at a time, for as long as it lives.
  @discardableResult
  public func observe<Payload, Owner: Actor>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: Priority = .normal,
    once: Bool = false,
    owner: Owner,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    handler: @escaping @Sendable (isolated Owner, Payload) async throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.handler, sender, priority, once: once, fileID, line)
    return add(Handler(actor: owner, awaiting: handler), to: topic, options)
  }

  /// Lets each waiting call, async handler and background task see the value that `local` had at its
  /// own post.
  ///
  /// ```swift
  /// center.propagate(Trace.$id)
  /// ```
  public func propagate<Value: Sendable>(_ local: TaskLocal<Value>) {
    dispatcher.scheduler.propagate(CapturedTaskLocal(local))
  }
}
