import NotifyCore

/// A task's closure in any of its six forms, with its owner and where it runs.
struct TaskBody<Payload: Sendable> {
  /// Stays on its caller's actor, so that nothing runs between the last check and the task.
  typealias AsyncCall = nonisolated(nonsending) @Sendable (AnyObject?, Payload) async throws -> Void

  enum Call: Sendable {
    case synchronous(Handler<Payload>.Body)
    case asynchronous(AsyncCall)
  }

  let call: Call
  let owner: AnyObject?
  let place: Place

  init(_ handler: Handler<Payload>) {
    call = .synchronous(handler.body)
    owner = handler.owner
    place = handler.place
  }

  init(_ task: @escaping @isolated(any) @Sendable (Payload) async throws -> Void) {
    call = .asynchronous { _, payload in try await task(payload) }
    owner = nil
    place = Place(task.isolation)
  }

  init<Owner: AnyObject & Sendable>(
    owner: Owner,
    _ task: @escaping @isolated(any) @Sendable (Owner, Payload) async throws -> Void
  ) {
    call = .asynchronous { if let owner = $0 as? Owner { try await task(owner, $1) } }
    self.owner = owner
    place = Place(task.isolation)
  }

  init<Owner: Actor>(
    actor: Owner,
    _ task: @escaping @Sendable (isolated Owner, Payload) async throws -> Void
  ) {
    call = .asynchronous { if let owner = $0 as? Owner { try await task(owner, $1) } }
    owner = actor
    place = Place(owner: actor)
  }
}
