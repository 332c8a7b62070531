import Foundation

/// A user's closure in any of its forms, with its owner and where it runs.
package struct Handler<Payload> {
  enum Body {
    case synchronous(ErasedClosure<Payload>)
    case asynchronous(AsyncClosure, owner: AnyObject?)
  }

  let body: Body
  var destination: Destination
  /// Whether the owner must be freed on the main actor, though the closure may run elsewhere.
  var hasMainActorOwner: Bool = false

  var owner: AnyObject? {
    switch body {
    case .synchronous(let closure): closure.owner
    case .asynchronous(_, let owner): owner
    }
  }

  var asyncClosure: AsyncClosure? {
    if case .asynchronous(let closure, _) = body { closure } else { nil }
  }

  @inline(__always)
  func lifespan(_ options: ObserverOptions) -> Lifespan {
    Lifespan(
      owner: owner,
      sender: options.sender.object,
      isOfMainActor: hasMainActorOwner || destination.isMainActor
    )
  }

  @inline(__always)
  init(_ body: Body, at destination: Destination) {
    self.body = body
    self.destination = destination
  }

  /// This handler, for a function that may be a method of `caller`. The compiler drops the isolation of
  /// an actor's bound method, and keeps that of a main-actor method.
  package func assumingMethod(of caller: (any Actor)?) -> Handler {
    guard destination.isPostingThread, caller !== MainActor.shared else { return self }
    return Handler(body, at: Destination(isolation: caller))
  }

  /// A closure that runs with the isolation it has.
  @inline(__always)
  package init(_ call: @escaping @isolated(any) @Sendable (Payload) throws -> Void) {
    self.init(.synchronous(.init(isolated: call)), at: Destination(isolation: call.isolation))
  }

  /// An owner's closure that runs with the isolation it has, or with none at `fallback`.
  @inline(__always)
  package init<Owner: AnyObject>(
    owner: Owner,
    fallback: NotifyCenter.Destination = .postingThread,
    _ call: @escaping @isolated(any) @Sendable (Owner, Payload) throws -> Void
  ) {
    self.init(
      .synchronous(.init(owner: owner, isolated: call)),
      at: call.isolation == nil ? fallback : Destination(isolation: call.isolation)
    )
  }

  /// A closure that runs on its owner.
  package init<Owner: Actor>(
    actor: Owner,
    _ call: @escaping @Sendable (isolated Owner, Payload) throws -> Void
  ) {
    self.init(.synchronous(.init(actor: actor, call)), at: Destination(owner: actor))
  }

  /// A closure that runs at `destination`.
  init(on destination: Destination, _ call: @escaping @Sendable (Payload) throws -> Void) {
    self.init(.synchronous(.init(plain: call)), at: destination)
  }

  /// An owner's closure that runs at `destination`.
  package init<Owner: AnyObject>(
    owner: Owner,
    on destination: NotifyCenter.Destination,
    _ call: @escaping @Sendable (Owner, Payload) throws -> Void
  ) {
    self.init(.synchronous(.init(owner: owner, plain: call)), at: destination)
  }
}

extension Handler where Payload: Sendable {
  /// An async closure that runs with the isolation it has.
  package init(awaiting call: @escaping @isolated(any) @Sendable (Payload) async throws -> Void) {
    let erased: AsyncClosure = { if let payload = $2 as? Payload { try await call(payload) } }
    self.init(.asynchronous(erased, owner: nil), at: Destination(isolation: call.isolation))
  }

  /// An owner's async closure that runs with the isolation it has.
  package init<Owner: AnyObject & Sendable>(
    owner: Owner,
    awaiting call: @escaping @isolated(any) @Sendable (Owner, Payload) async throws -> Void
  ) {
    let erased: AsyncClosure = {
      if let owner = $1 as? Owner, let payload = $2 as? Payload { try await call(owner, payload) }
    }
    self.init(.asynchronous(erased, owner: owner), at: Destination(isolation: call.isolation))
  }

  /// An async closure that runs on its owner.
  package init<Owner: Actor>(
    actor: Owner,
    awaiting call: @escaping @Sendable (isolated Owner, Payload) async throws -> Void
  ) {
    let erased: AsyncClosure = {
      if let owner = $1 as? Owner, let payload = $2 as? Payload { try await call(owner, payload) }
    }
    self.init(.asynchronous(erased, owner: actor), at: Destination(owner: actor))
  }
}

extension Handler<PostedNotification> {
  /// An owner's closure that runs with the isolation it has.
  init<Owner: AnyObject>(
    owner: Owner,
    notifications call: @escaping @isolated(any) @Sendable (Owner, Notification) throws -> Void
  ) {
    let closure: ErasedClosure<PostedNotification> = .init(owner: owner, takingWrapped: call)
    self.init(.synchronous(closure), at: Destination(isolation: call.isolation))
  }
}

/// An async closure of any type. It is given its caller's actor, and stays there, so that nothing runs
/// between the last check and the user's code.
typealias AsyncClosure =
  @Sendable (isolated (any Actor)?, _ owner: AnyObject?, _ payload: any Sendable) async throws ->
  Void
