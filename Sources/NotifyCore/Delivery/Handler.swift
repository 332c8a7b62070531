// A user's synchronous closure, with its owner's type and its isolation taken off.
//
// Invariants:
// - `body` is called only where `place` says, and `.owned` only with `owner`. Together they make
//   up for what the casts here hide from the compiler.
// - Each cast is between closures that are called alike: isolation and `isolated` don't change
//   how a synchronous function is called, and every class reference is passed in one way.
// - Closures are cast inside a struct. Cast bare, each would be wrapped in two thunks.

/// What to call, for whom, and where.
package struct Handler<Payload> {
  /// It may throw for the sake of tasks. An observer's closure never does.
  package enum Body: @unchecked Sendable {
    // Unchecked: made from `@Sendable` closures only.
    case plain((Payload) throws -> Void)
    case owned((AnyObject, Payload) throws -> Void)
  }

  private struct Isolated { let call: @isolated(any) @Sendable (Payload) throws -> Void }
  private struct Plain { let call: (Payload) throws -> Void }
  private struct IsolatedOwned<Owner: AnyObject> {
    let call: @isolated(any) @Sendable (Owner, Payload) throws -> Void
  }
  private struct ActorOwned<Owner: Actor> {
    let call: @Sendable (isolated Owner, Payload) throws -> Void
  }
  private struct TypedOwned<Owner: AnyObject> { let call: (Owner, Payload) throws -> Void }
  private struct Owned { let call: (AnyObject, Payload) throws -> Void }

  package let body: Body
  package let owner: AnyObject?
  package private(set) var place: Place

  @inline(__always)
  private init(_ body: Body, owner: AnyObject?, place: Place) {
    self.body = body
    self.owner = owner
    self.place = place
  }

  /// A closure that runs with the isolation it has.
  @inline(__always)
  package init(_ call: @escaping @isolated(any) @Sendable (Payload) throws -> Void) {
    let plain: Plain = unsafeBitCast(Isolated(call: call), to: Plain.self)
    self.init(.plain(plain.call), owner: nil, place: Place(call.isolation))
  }

  /// An owner's closure that runs with the isolation it has.
  @inline(__always)
  package init<Owner: AnyObject>(
    owner: Owner,
    _ call: @escaping @isolated(any) @Sendable (Owner, Payload) throws -> Void
  ) {
    let owned: Owned = unsafeBitCast(IsolatedOwned(call: call), to: Owned.self)
    self.init(.owned(owned.call), owner: owner, place: Place(call.isolation))
  }

  /// A closure that runs on its owner.
  package init<Owner: Actor>(
    actor: Owner,
    _ call: @escaping @Sendable (isolated Owner, Payload) throws -> Void
  ) {
    let owned: Owned = unsafeBitCast(ActorOwned(call: call), to: Owned.self)
    self.init(.owned(owned.call), owner: actor, place: Place(owner: actor))
  }

  /// A closure that runs at `place`.
  init(at place: Place, _ call: @escaping @Sendable (Payload) throws -> Void) {
    self.init(.plain(call), owner: nil, place: place)
  }

  /// An owner's closure that runs at `destination`.
  package init<Owner: AnyObject>(
    owner: Owner,
    on destination: NotifyCenter.Destination,
    _ call: @escaping @Sendable (Owner, Payload) throws -> Void
  ) {
    let owned: Owned = unsafeBitCast(TypedOwned(call: call), to: Owned.self)
    self.init(.owned(owned.call), owner: owner, place: destination.place)
  }

  /// This handler, moved to `destination` unless it is isolated.
  package func defaulting(to destination: NotifyCenter.Destination) -> Handler {
    var moved: Handler = self
    if place.isPostingThread { moved.place = destination.place }
    return moved
  }

  /// This handler, for another payload that `convert` turns into this one's where the call runs.
  func taking<Input>(_ convert: @escaping @Sendable (Input) -> Payload) -> Handler<Input> {
    switch body {
    case .plain(let call):
      Handler<Input>(.plain { try call(convert($0)) }, owner: owner, place: place)
    case .owned(let call):
      Handler<Input>(.owned { try call($0, convert($1)) }, owner: owner, place: place)
    }
  }
}

extension Handler.Body {
  /// Calls the closure, and returns false if it could not because the owner is gone.
  @inline(__always)
  package func call(_ payload: Payload, for observation: Registration) throws -> Bool {
    switch self {
    case .plain(let call):
      try call(payload)
    case .owned(let call):
      guard let owner = observation.owner else { return false }
      try call(owner, payload)
      _fixLifetime(owner)
    }
    return true
  }
}
