extension NotifyCenter {
  /// Calls `handler` with each post to `topic`, for as long as the returned token lives.
  ///
  /// ```swift
  /// let token = center.observe(.didLogin) { user in print(user.name) }
  /// ```
  ///
  /// The handler has the isolation of the place where it is written, as a `Task`'s closure does.
  /// If it has none, it runs on the posting thread. Actors pass themselves as `owner:` instead. A throw
  /// is reported as a `.handlerFailed` diagnostic.
  ///
  /// - Parameters:
  ///   - topic: What to hear. A sticky topic replays its last value first, unless `sender` is set.
  ///   - sender: Hear only this object's posts. It is held weakly; the observation ends with it.
  ///   - priority: Higher priorities are called first.
  ///   - once: Whether the observation ends with its first call.
  ///   - isolation: The caller's actor. A function that it passes as `handler:` runs on it, since that
  ///     may be one of its methods.
  ///   - fileID: The file that ``summary`` shows.
  ///   - line: The line that ``summary`` shows.
  ///   - handler: What to call with each payload.
  /// - Returns: The observation's owner. Keep it.
  @_disfavoredOverload
  public func observe<Payload>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: Priority = .normal,
    once: Bool = false,
    isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    @_inheritActorContext handler: @escaping @isolated(any) @Sendable (Payload) throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.handler, sender, priority, once: once, fileID, line)
    return add(Handler(handler).assumingMethod(of: isolation), to: topic, options)
  }

  /// Calls `handler` at `destination` with each post, for as long as the returned token lives.
  @_disfavoredOverload
  public func observe<Payload>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: Priority = .normal,
    once: Bool = false,
    on destination: Destination,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    handler: @autoclosure @Sendable () -> @Sendable (Payload) throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.handler, sender, priority, once: once, fileID, line)
    return add(Handler(on: destination, handler()), to: topic, options)
  }

  /// Calls `handler` with each post to `topic`, for as long as `owner` lives.
  ///
  /// ```swift
  /// center.observe(.didLogin, owner: self) { (self, user) in self.show(user) }
  /// ```
  ///
  /// The owner is held weakly and passed to the handler. Naming that parameter `self` makes it impossible
  /// to capture the owner, which would leak. The handler has the isolation of the place where it is
  /// written. The token is only for cancelling early.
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
      @escaping @isolated(any) @Sendable (Owner, Payload) throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.handler, sender, priority, once: once, fileID, line)
    return add(Handler(owner: owner, handler), to: topic, options)
  }

  /// Calls `handler` on the actor `owner` with each post, in order, for as long as the actor lives.
  @discardableResult
  public func observe<Payload, Owner: Actor>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: Priority = .normal,
    once: Bool = false,
    owner: Owner,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    handler: @escaping @Sendable (isolated Owner, Payload) throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.handler, sender, priority, once: once, fileID, line)
    return add(Handler(actor: owner, handler), to: topic, options)
  }

  /// Calls `handler` at `destination` with each post, for as long as `owner` lives.
  @discardableResult
  public func observe<Payload, Owner: AnyObject & Sendable>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: Priority = .normal,
    once: Bool = false,
    owner: Owner,
    on destination: Destination,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    handler: @escaping @Sendable (Owner, Payload) throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.handler, sender, priority, once: once, fileID, line)
    return add(Handler(owner: owner, on: destination, handler), to: topic, options)
  }
}
