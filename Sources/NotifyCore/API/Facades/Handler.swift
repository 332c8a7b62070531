// This folder is all that the facades may call. Nothing outside it has `package` access.

/// A user's closure in any of its forms, with its owner and where it runs.
package struct Handler<Payload> {
  var callee: Callee<Payload>

  @inline(__always)
  init(_ body: Callee<Payload>.Body, at destination: Destination) {
    callee = Callee(body: body, destination: destination)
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
    self.init(
      .asynchronous(AsyncClosure { try await call($1) }, owner: nil),
      at: Destination(isolation: call.isolation)
    )
  }

  /// An owner's async closure that runs with the isolation it has.
  package init<Owner: AnyObject & Sendable>(
    owner: Owner,
    awaiting call: @escaping @isolated(any) @Sendable (Owner, Payload) async throws -> Void
  ) {
    self.init(
      .asynchronous(
        AsyncClosure { if let owner = $0 as? Owner { try await call(owner, $1) } },
        owner: owner
      ),
      at: Destination(isolation: call.isolation)
    )
  }

  /// An async closure that runs on its owner.
  package init<Owner: Actor>(
    actor: Owner,
    awaiting call: @escaping @Sendable (isolated Owner, Payload) async throws -> Void
  ) {
    self.init(
      .asynchronous(
        AsyncClosure { if let owner = $0 as? Owner { try await call(owner, $1) } },
        owner: actor
      ),
      at: Destination(owner: actor)
    )
  }
}
