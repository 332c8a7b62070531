// This exists only for its message. Without it, the compiler blames an unrelated overload.

import NotifyCore

extension TaskList {
  /// Explains an owner that is a value.
  @available(
    *,
    unavailable,
    message:
      "An owner must be a class instance or an actor, and not an optional, since it is held weakly."
  )
  public func add<Owner: Sendable>(
    _ name: String,
    priority: NotifyCenter.Priority = .normal,
    onFailure: TaskFailurePolicy = .continue,
    owner: Owner,
    task: (Owner, Payload) async throws -> Void
  ) {}
}
