// What PubSub calls.

import Foundation

extension NotifyCenter {
  /// Where nonisolated subscriptions run, unless they say otherwise.
  package var subscriptionDestination: Destination {
    get { dispatcher.subscriptionDestination.withLock { $0 } }
    set {
      // The old queue is released after unlocking.
      var destination: Destination = newValue
      dispatcher.subscriptionDestination.withLock { swap(&$0, &destination) }
    }
  }

  @inline(__always)
  package func add<Payload>(
    _ handler: Handler<Payload>,
    to topic: NotifyTopic<Payload>,
    _ options: ObserverOptions
  ) -> ObserverToken {
    withDispatcher { $0.add(handler, to: topic, options) }
  }

  @MainActor
  package func add<Payload, Owner: AnyObject>(
    _ handler: @escaping @MainActor (Owner, Payload) throws -> Void,
    of owner: Owner,
    to topic: MainActorTopic<Payload>,
    _ options: ObserverOptions
  ) -> ObserverToken {
    add(Handler(owner: owner, { @MainActor in try handler($0, $1.value) }), to: topic, options)
  }

  @MainActor
  package func add<Payload, Owner: AnyObject>(
    awaiting handler: @escaping @MainActor (Owner, Payload) async throws -> Void,
    of owner: Owner,
    to topic: MainActorTopic<Payload>,
    _ options: ObserverOptions
  ) -> ObserverToken {
    add(
      Handler(owner: owner, awaiting: { @MainActor in try await handler($0, $1.value) }),
      to: topic,
      options
    )
  }

  /// Nothing tells a method's own isolation, so it takes the main actor's from its caller, as a closure would.
  package func add<Payload>(
    _ method: ObserverMethod,
    of owner: AnyObject,
    on destination: Destination?,
    addedBy caller: (any Actor)?,
    to topic: NotifyTopic<Payload>,
    _ options: ObserverOptions
  ) -> ObserverToken {
    let destination: Destination =
      destination
      ?? (caller === MainActor.shared ? Destination(.mainActor) : subscriptionDestination)
    let location: SourceLocation = options.location
    guard let handler = handler(calling: method, of: owner, on: destination, topic.key, location)
    else { return ObserverToken() }
    return add(handler, to: topic.untyped, options)
  }

  /// Ends an owner's subscriptions to one topic: all of them, or those made with `sender`.
  package func removeSubscriptions<Payload>(
    of owner: AnyObject,
    to topic: NotifyTopic<Payload>,
    from sender: AnyObject?
  ) {
    removeRegistrations(of: owner, topic: topic.key, sender: sender) { $0 == .subscription }
  }

  package func removeSubscriptions<Payload>(
    of owner: AnyObject,
    to topic: MainActorTopic<Payload>,
    from sender: AnyObject?
  ) {
    removeSubscriptions(of: owner, to: topic.topic, from: sender)
  }

  package func removeAllSubscriptions(of owner: AnyObject) {
    removeRegistrations(of: owner) { $0 == .subscription }
  }

  /// Posts untyped data.
  package func publish(
    _ topic: NotifyTopic<NotifyEvent>,
    data: consuming (any Sendable)?,
    from sender: AnyObject,
    fileID: StaticString,
    line: UInt
  ) {
    let thread: ThreadContext = .current
    let event: NotifyEvent = .init(topic.key, data: data, sender: sender, on: thread)
    withDispatcher {
      $0.postEvent(
        event,
        to: topic.key,
        isSticky: topic.isSticky,
        from: sender,
        at: SourceLocation(fileID, line),
        on: thread
      )
    }
  }
}
