extension NotifyCenter {
  /// Posts a payload that stays on the main actor. Its observers run before this returns, unless they
  /// must queue behind calls that their owner has waiting.
  @_disfavoredOverload  // So that a wrong payload for a `NotifyTopic` is told its two types.
  @MainActor
  public func post<Payload>(
    _ topic: MainActorTopic<Payload>,
    _ payload: Payload,
    from sender: AnyObject? = nil
  ) {
    let wrapped: MainActorPayload<Payload> = .init(payload)
    withDispatcher {
      $0.postPayload(wrapped, to: topic.topic.key, from: sender, hidesPayload: true)
    }
  }

  /// Calls `handler` on the main actor with each post, for as long as the returned token lives.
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
    let unwrapping: Handler<MainActorPayload<Payload>> = .init({ @MainActor in try handler($0.value)
    })
    let options: ObserverOptions = .init(.handler, sender, priority, once: once, fileID, line)
    return add(unwrapping, to: topic.topic, options)
  }

  /// Calls `handler` on the main actor with each post, for as long as `owner` lives.
  ///
  /// The owner need not be `Sendable`.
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

  /// How many observers, tasks, subscriptions and streams listen to this topic's name.
  public func observerCount<Payload>(for topic: MainActorTopic<Payload>) -> Int {
    observerCount(for: topic.topic)
  }
}
