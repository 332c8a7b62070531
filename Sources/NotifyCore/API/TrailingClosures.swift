// The compiler lets an actor pass its own method as a `@Sendable` function, and drops its isolation. Only
// the label tells that from a closure. So a trailing closure comes here, and an argument in parentheses goes
// to the documented overload. That one runs it on the caller's actor, or takes a nonisolated autoclosure,
// in which such a method doesn't compile.

extension NotifyCenter {
  /// Calls a trailing closure with each post to `topic`, for as long as the returned token lives.
  public func observe<Payload>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: Priority = .normal,
    once: Bool = false,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    @_inheritActorContext _closure: @escaping @isolated(any) @Sendable (Payload) throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.handler, sender, priority, once: once, fileID, line)
    return add(Handler(_closure), to: topic, options)
  }

  /// Calls a trailing closure at `destination` with each post, for as long as the returned token lives.
  public func observe<Payload>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: Priority = .normal,
    once: Bool = false,
    on destination: Destination,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    _closure: @escaping @Sendable (Payload) throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.handler, sender, priority, once: once, fileID, line)
    return add(Handler(on: destination, _closure), to: topic, options)
  }

  /// Gives a trailing closure what becomes of each post to `topic`, for as long as the returned token lives.
  public func trace<Payload>(
    _ topic: NotifyTopic<Payload>,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    _closure: @escaping @Sendable (TraceEntry) -> Void
  ) -> ObserverToken {
    dispatcher.addTracer(of: topic, at: SourceLocation(fileID, line), _closure)
  }

  /// Gives a trailing closure what becomes of each post to `topic`, for as long as the returned token lives.
  public func trace<Payload>(
    _ topic: MainActorTopic<Payload>,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    _closure: @escaping @Sendable (TraceEntry) -> Void
  ) -> ObserverToken {
    dispatcher.addTracer(of: topic.topic, at: SourceLocation(fileID, line), _closure)
  }
}

extension NotifyTopic {
  /// This topic, with only the payloads that a trailing closure accepts.
  public func filter(_closure: @escaping @Sendable (Payload) -> Bool) -> NotifyTopic {
    changingOptions { $0.addFilter(_closure) }
  }

  /// This topic, with its other options applied to each key that a trailing closure gives.
  public func per<Key: Hashable & Sendable>(
    _closure: @escaping @Sendable (Payload) -> Key
  ) -> NotifyTopic {
    changingOptions { $0.buffering.keys = PayloadKeys(within: $0.buffering.keys, _closure) }
  }
}
