/// A user's closure, with its owner and where it runs.
struct Callee<Payload> {
  enum Body {
    case synchronous(ErasedClosure<Payload>)
    case asynchronous(AsyncClosure<Payload>, owner: AnyObject?)
  }

  let body: Body
  let destination: Destination
  /// Whether the owner must be freed on the main actor, though the closure may run elsewhere.
  var hasMainActorOwner: Bool = false

  var owner: AnyObject? {
    switch body {
    case .synchronous(let closure): closure.owner
    case .asynchronous(_, let owner): owner
    }
  }

  var asyncClosure: AsyncClosure<Payload>? {
    if case .asynchronous(let closure, _) = body { closure } else { nil }
  }

  var isMainBound: Bool { hasMainActorOwner || destination.isMainActor }

  /// This closure, for another payload that `convert` turns into this one's where the call runs.
  func taking<Input>(_ convert: @escaping @Sendable (Input) -> Payload) -> Callee<Input> {
    let converted: Callee<Input>.Body =
      switch body {
      case .synchronous(let closure): .synchronous(closure.taking(convert))
      case .asynchronous(let closure, let owner):
        .asynchronous(AsyncClosure { try await closure.call($0, convert($1)) }, owner: owner)
      }
    return Callee<Input>(
      body: converted,
      destination: destination,
      hasMainActorOwner: hasMainActorOwner
    )
  }
}

/// An async closure. A class, because metadata for its function type crashes before iOS 18.
final class AsyncClosure<Payload>: Sendable {
  /// Stays on its caller's actor, so that nothing runs between the last check and the closure.
  typealias Call =
    nonisolated(nonsending) @Sendable (_ owner: AnyObject?, Payload) async throws -> Void

  let call: Call

  init(_ call: @escaping Call) { self.call = call }
}
