import NotifyCore

@available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
extension TaskList {
  /// Adds an async task that is cancelled after `timeout`, and then fails with `TimeoutError`.
  ///
  /// The next task starts when this one has returned, so it should respond to cancellation.
  @_disfavoredOverload
  public func add(
    _ name: String,
    priority: NotifyCenter.Priority = .normal,
    onFailure: TaskFailurePolicy = .continue,
    timeout: Duration,
    isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    @_inheritActorContext task: @escaping @isolated(any) @Sendable (Payload) async throws -> Void
  ) {
    TaskList(channel: channel.limitingNewTasks(to: timeout))
      .register(
        Handler(awaiting: task).assumingMethod(of: isolation),
        name,
        priority,
        onFailure,
        fileID,
        line
      )
  }

  /// Adds an async task with a timeout, which lasts until it is removed or `owner` is gone.
  @_disfavoredOverload
  public func add<Owner: AnyObject & Sendable>(
    _ name: String,
    priority: NotifyCenter.Priority = .normal,
    onFailure: TaskFailurePolicy = .continue,
    timeout: Duration,
    owner: Owner,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    @_inheritActorContext task:
      @escaping @isolated(any) @Sendable (Owner, Payload) async throws -> Void
  ) {
    TaskList(channel: channel.limitingNewTasks(to: timeout))
      .register(Handler(owner: owner, awaiting: task), name, priority, onFailure, fileID, line)
  }

  /// Adds an async task with a timeout, which runs on the actor `owner`.
  public func add<Owner: Actor>(
    _ name: String,
    priority: NotifyCenter.Priority = .normal,
    onFailure: TaskFailurePolicy = .continue,
    timeout: Duration,
    owner: Owner,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    task: @escaping @Sendable (isolated Owner, Payload) async throws -> Void
  ) {
    TaskList(channel: channel.limitingNewTasks(to: timeout))
      .register(Handler(actor: owner, awaiting: task), name, priority, onFailure, fileID, line)
  }
}
