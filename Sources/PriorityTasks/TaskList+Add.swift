import NotifyCore

extension TaskList {
  /// Adds a task, which lasts until it is removed.
  ///
  /// Adding a name again replaces that task, and puts it last in its new priority. A post that is
  /// under way runs exactly one of the two. Replacing the task of another living owner is
  /// reported as a `.taskReplaced` diagnostic.
  ///
  /// - Parameters:
  ///   - name: The task's identity in this list.
  ///   - priority: Higher priorities run first.
  ///   - onFailure: Whether a throw skips the list's later tasks.
  ///   - isolation: The caller's actor. A function that it passes as `task:` runs on it, since that may
  ///     be one of its methods.
  ///   - fileID: The file that `summary` shows.
  ///   - line: The line that `summary` shows.
  ///   - task: The work. It has the isolation of the place where it is written.
  @_disfavoredOverload
  public func add(
    _ name: String,
    priority: NotifyCenter.Priority = .normal,
    onFailure: TaskFailurePolicy = .continue,
    isolation: isolated (any Actor)? = #isolation,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    @_inheritActorContext task: @escaping @isolated(any) @Sendable (Payload) throws -> Void
  ) {
    register(Handler(task).assumingMethod(of: isolation), name, priority, onFailure, fileID, line)
  }

  /// Adds an async task, which finishes before the next task starts.
  @_disfavoredOverload
  public func add(
    _ name: String,
    priority: NotifyCenter.Priority = .normal,
    onFailure: TaskFailurePolicy = .continue,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    @_inheritActorContext task: @escaping @isolated(any) @Sendable (Payload) async throws -> Void
  ) {
    register(Handler(awaiting: task), name, priority, onFailure, fileID, line)
  }

  /// Adds a task that lasts until it is removed or `owner`, which is held weakly, is gone.
  @_disfavoredOverload
  public func add<Owner: AnyObject & Sendable>(
    _ name: String,
    priority: NotifyCenter.Priority = .normal,
    onFailure: TaskFailurePolicy = .continue,
    owner: Owner,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    @_inheritActorContext task: @escaping @isolated(any) @Sendable (Owner, Payload) throws -> Void
  ) {
    register(Handler(owner: owner, task), name, priority, onFailure, fileID, line)
  }

  /// Adds an async task that lasts until it is removed or `owner` is gone.
  @_disfavoredOverload
  public func add<Owner: AnyObject & Sendable>(
    _ name: String,
    priority: NotifyCenter.Priority = .normal,
    onFailure: TaskFailurePolicy = .continue,
    owner: Owner,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    @_inheritActorContext task:
      @escaping @isolated(any) @Sendable (Owner, Payload) async throws -> Void
  ) {
    register(Handler(owner: owner, awaiting: task), name, priority, onFailure, fileID, line)
  }

  /// Adds a task that runs on the actor `owner`, until it is removed or the actor is gone.
  public func add<Owner: Actor>(
    _ name: String,
    priority: NotifyCenter.Priority = .normal,
    onFailure: TaskFailurePolicy = .continue,
    owner: Owner,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    task: @escaping @Sendable (isolated Owner, Payload) throws -> Void
  ) {
    register(Handler(actor: owner, task), name, priority, onFailure, fileID, line)
  }

  /// Adds an async task that runs on the actor `owner`, until it is removed or the actor is gone.
  public func add<Owner: Actor>(
    _ name: String,
    priority: NotifyCenter.Priority = .normal,
    onFailure: TaskFailurePolicy = .continue,
    owner: Owner,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    task: @escaping @Sendable (isolated Owner, Payload) async throws -> Void
  ) {
    register(Handler(actor: owner, awaiting: task), name, priority, onFailure, fileID, line)
  }

  func register(
    _ handler: Handler<Payload>,
    _ name: String,
    _ priority: NotifyCenter.Priority,
    _ onFailure: TaskFailurePolicy,
    _ fileID: StaticString,
    _ line: UInt
  ) {
    let options: ObserverOptions = .init(.task, nil, priority, fileID, line)
    channel.add(handler, name: name, stopsList: onFailure.stopsList, options)
  }
}
