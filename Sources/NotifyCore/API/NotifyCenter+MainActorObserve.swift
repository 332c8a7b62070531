// Disfavored, as the posts are, so that a member which both kinds of topic declare means the `NotifyTopic`.
// A function passed as `handler:` with no owner still picks these.

extension NotifyCenter {
  /// Calls `handler` on the main actor with each post, for as long as the returned token lives.
  @_disfavoredOverload
  @MainActor
  public func observe<Payload>(
    _ topic: MainActorTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: Priority = .normal,
    once: Bool = false,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    handler: @escaping @MainActor (Payload) throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.handler, sender, priority, once: once, fileID, line)
    return add(Handler({ @MainActor in try handler($0.value) }), to: topic, options)
  }

  /// Calls `handler` on the main actor with each post, for as long as `owner` lives.
  ///
  /// The owner need not be `Sendable`.
  @_disfavoredOverload
  @discardableResult
  @MainActor
  public func observe<Payload, Owner: AnyObject>(
    _ topic: MainActorTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: Priority = .normal,
    once: Bool = false,
    owner: Owner,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    handler: @escaping @MainActor (Owner, Payload) throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.handler, sender, priority, once: once, fileID, line)
    return add(handler, of: owner, to: topic, options)
  }

  /// Awaits `handler` on the main actor for each post, one at a time, for as long as the returned token lives.
  @_disfavoredOverload
  @MainActor
  public func observe<Payload>(
    _ topic: MainActorTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: Priority = .normal,
    once: Bool = false,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    handler: @escaping @MainActor (Payload) async throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.handler, sender, priority, once: once, fileID, line)
    return add(Handler(awaiting: { @MainActor in try await handler($0.value) }), to: topic, options)
  }

  /// Awaits `handler` on the main actor for each post, one at a time, for as long as `owner` lives.
  @_disfavoredOverload
  @discardableResult
  @MainActor
  public func observe<Payload, Owner: AnyObject>(
    _ topic: MainActorTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: Priority = .normal,
    once: Bool = false,
    owner: Owner,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    handler: @escaping @MainActor (Owner, Payload) async throws -> Void
  ) -> ObserverToken {
    let options: ObserverOptions = .init(.handler, sender, priority, once: once, fileID, line)
    return add(awaiting: handler, of: owner, to: topic, options)
  }

  /// How many observers, tasks, subscriptions and streams listen to this topic's name.
  @_disfavoredOverload
  public func observerCount<Payload>(for topic: MainActorTopic<Payload>) -> Int {
    observerCount(for: topic.topic)
  }

  func add<Payload>(
    _ handler: Handler<MainActorPayload<Payload>>,
    to topic: MainActorTopic<Payload>,
    _ options: ObserverOptions
  ) -> ObserverToken {
    var options: ObserverOptions = options
    options.isConfined = true
    return add(handler, to: topic.topic, options)
  }
}
