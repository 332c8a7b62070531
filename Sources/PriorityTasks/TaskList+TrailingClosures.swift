// A function in parentheses may be an actor's bound method, so the documented overloads run it on the
// caller's actor. A trailing closure comes here, and keeps the isolation that it has.

import NotifyCore

extension TaskList {
  /// Adds a trailing closure as a task, which lasts until it is removed.
  public func add(
    _ name: String,
    priority: NotifyCenter.Priority = .normal,
    onFailure: TaskFailurePolicy = .continue,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    @_inheritActorContext _closure: @escaping @isolated(any) @Sendable (Payload) throws -> Void
  ) {
    register(Handler(_closure), name, priority, onFailure, fileID, line)
  }

  /// Adds a trailing closure as an async task that is cancelled after `timeout`.
  @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
  public func add(
    _ name: String,
    priority: NotifyCenter.Priority = .normal,
    onFailure: TaskFailurePolicy = .continue,
    timeout: Duration,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    @_inheritActorContext _closure:
      @escaping @isolated(any) @Sendable (Payload) async throws -> Void
  ) {
    TaskList(channel: channel.limitingNewTasks(to: timeout))
      .register(Handler(awaiting: _closure), name, priority, onFailure, fileID, line)
  }
}
