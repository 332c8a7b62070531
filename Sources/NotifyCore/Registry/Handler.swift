import Foundation

/// A user's closure in any of its forms, with its owner and where it runs.
package struct Handler<Payload> {
  let closure: ErasedClosure<Payload>
  let destination: Destination
  var ownership: Ownership

  var owner: AnyObject? { ownership.owner.value }

  @inline(__always)
  private init(
    _ closure: ErasedClosure<Payload>,
    owner: AnyObject? = nil,
    at destination: Destination
  ) {
    self.closure = closure
    ownership = Ownership(owner: owner, isOfMainActor: destination.isMainActor)
    self.destination = destination
  }

  /// This handler, for a function that may be a method of `caller`. The compiler drops the isolation of
  /// an actor's bound method, and keeps that of a main-actor method.
  package func assumingMethod(of caller: (any Actor)?) -> Handler {
    guard destination.isPostingThread, caller !== MainActor.shared else { return self }
    return Handler(
      closure,
      owner: owner,
      at: Destination(isolation: caller)
    )
  }

  /// A closure that runs with the isolation it has.
  @inline(__always)
  package init(_ call: @escaping @isolated(any) @Sendable (Payload) throws -> Void) {
    self.init(ErasedClosure(isolated: call), at: Destination(isolation: call.isolation))
  }

  /// An owner's closure that runs with the isolation it has, or with none at `fallback`.
  @inline(__always)
  package init<Owner: AnyObject>(
    owner: Owner,
    fallback: NotifyCenter.Destination = .postingThread,
    _ call: @escaping @isolated(any) @Sendable (Owner, Payload) throws -> Void
  ) {
    let isolation: (any Actor)? = call.isolation
    self.init(
      ErasedClosure(isolated: call),
      owner: owner,
      at: isolation == nil ? fallback : Destination(isolation: isolation)
    )
  }

  /// A closure that runs on its owner.
  package init<Owner: Actor>(
    actor: Owner,
    _ call: @escaping @Sendable (isolated Owner, Payload) throws -> Void
  ) {
    self.init(ErasedClosure(onActor: call), owner: actor, at: Destination(owner: actor))
  }

  /// A closure that runs at `destination`.
  init(on destination: Destination, _ call: @escaping @Sendable (Payload) throws -> Void) {
    self.init(ErasedClosure(plain: call), at: destination)
  }

  /// An owner's closure that runs at `destination`.
  package init<Owner: AnyObject>(
    owner: Owner,
    on destination: NotifyCenter.Destination,
    _ call: @escaping @Sendable (Owner, Payload) throws -> Void
  ) {
    self.init(ErasedClosure(plain: call), owner: owner, at: destination)
  }
}

extension Handler where Payload: Sendable {
  /// An async closure that runs with the isolation it has.
  package init(awaiting call: @escaping @isolated(any) @Sendable (Payload) async throws -> Void) {
    self.init(ErasedClosure(awaiting: call), at: Destination(isolation: call.isolation))
  }

  /// An owner's async closure that runs with the isolation it has.
  package init<Owner: AnyObject>(
    owner: Owner,
    awaiting call: @escaping @isolated(any) @Sendable (Owner, Payload) async throws -> Void
  ) {
    self.init(
      ErasedClosure(awaiting: call),
      owner: owner,
      at: Destination(isolation: call.isolation)
    )
  }

  /// An async closure that runs on its owner.
  package init<Owner: Actor>(
    actor: Owner,
    awaiting call: @escaping @Sendable (isolated Owner, Payload) async throws -> Void
  ) {
    self.init(ErasedClosure(awaitingOnActor: call), owner: actor, at: Destination(owner: actor))
  }
}

extension Handler<PostedNotification> {
  /// An owner's closure that runs with the isolation it has.
  init<Owner: AnyObject>(
    owner: Owner,
    notifications call: @escaping @isolated(any) @Sendable (Owner, Notification) throws -> Void
  ) {
    self.init(
      ErasedClosure(takingWrapped: call),
      owner: owner,
      at: Destination(isolation: call.isolation)
    )
  }
}
