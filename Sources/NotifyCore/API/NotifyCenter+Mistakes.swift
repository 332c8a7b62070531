// These exist only for their messages. Without them, the compiler blames an unrelated overload.

import Foundation

extension NotifyCenter {
  /// Explains a post to a string.
  @available(
    *,
    unavailable,
    message: "An untyped topic is for listening. Use a typed topic, or post(name:object:)."
  )
  public func post(_ topic: NotifyTopic<NotifyEvent>, from sender: AnyObject? = nil) {}

  /// Explains a post to a string, with a payload.
  @available(
    *,
    unavailable,
    message:
      "A string is for listening. Declare a NotifyTopic of this payload's type, and post to that."
  )
  public func post<Payload>(_ name: String, _ payload: Payload, from sender: AnyObject? = nil) {}

  /// Explains a post that lacks its payload.
  @available(*, unavailable, message: "This topic has a payload. Pass it after the topic.")
  public func post<Payload>(_ topic: NotifyTopic<Payload>, from sender: AnyObject? = nil) {}

  /// Explains a post that lacks its payload.
  @available(*, unavailable, message: "This topic has a payload. Pass it after the topic.")
  public func post<Payload>(_ topic: MainActorTopic<Payload>, from sender: AnyObject? = nil) {}

  /// Explains a post that lacks its payload.
  @available(*, unavailable, message: "This topic has a payload. Pass it after the topic.")
  public func postAndWait<Payload>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil
  ) async throws {}

  /// Explains a post that lacks its payload.
  @available(*, unavailable, message: "This topic has a payload. Pass it after the topic.")
  public func postAndWait<Payload>(
    _ topic: MainActorTopic<Payload>,
    from sender: AnyObject? = nil
  ) async throws {}

  /// Explains an owner that is a value.
  @discardableResult
  @available(
    *,
    unavailable,
    message:
      "An owner must be a class instance or an actor, and not an optional, since it is held weakly."
  )
  public func observe<Payload, Owner: Sendable>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: Priority = .normal,
    once: Bool = false,
    owner: Owner,
    handler: (Owner, Payload) async throws -> Void
  ) -> ObserverToken { ObserverToken() }

  /// Explains a handler that doesn't take its owner.
  @discardableResult
  @available(
    *,
    unavailable,
    message:
      "The handler gets its owner first, and needs no [weak self]. Write { (self, value) in }."
  )
  public func observe<Payload>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil,
    priority: Priority = .normal,
    once: Bool = false,
    owner: AnyObject,
    handler: (Payload) async throws -> Void
  ) -> ObserverToken { ObserverToken() }

  /// Explains an owner that is a value.
  @discardableResult
  @available(
    *,
    unavailable,
    message:
      "An owner must be a class instance or an actor, and not an optional, since it is held weakly."
  )
  public func addObserver<Owner: Sendable>(
    _ owner: Owner,
    name: Notification.Name?,
    object: Any?,
    handler: (Owner, Notification) throws -> Void
  ) -> ObserverToken { ObserverToken() }
}

extension NotifyCenter.Destination {
  /// Explains how a handler gets to the main actor.
  @available(
    *,
    unavailable,
    message: "Leave out on:. A handler that is written in main-actor code runs there."
  )
  public static var main: Self { .postingThread }
}
