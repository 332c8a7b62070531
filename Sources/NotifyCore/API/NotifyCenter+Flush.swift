import Dispatch

extension NotifyCenter {
  /// Waits until everything posted so far has been handled: on actors, on queues, by async handlers
  /// and by background tasks. It also frees what dead owners have left.
  ///
  /// It doesn't wait for later posts, such as those that handlers make in turn, nor for a stream to
  /// be read, and it goes on waiting if its task is cancelled.
  ///
  /// Inside a handler or a task, or a `Task` that one started, it leaves out what could not finish first: that
  /// call, those in line behind it, and calls that are in such a wait themselves. It frees nothing there.
  public nonisolated(nonsending) func flush() async { await dispatcher.flush() }

  /// The same as ``flush()``, for synchronous code such as `applicationWillTerminate`. Don't call it
  /// from async code.
  ///
  /// On the main actor, it runs the synchronous calls that wait there. While async main-actor calls are
  /// unfinished it turns the main run loop, so your other code runs then. It can't from inside a task or
  /// a block of the main queue, where such calls can't finish.
  ///
  /// - Returns: Whether everything finished before `deadline`.
  @discardableResult
  public func flush(blockingUntil deadline: DispatchTime) -> Bool {
    dispatcher.flush(blockingUntil: deadline)
  }

  /// Waits until no call or task is waiting or running, those that handlers post in turn included.
  /// Inside a handler or a task, it leaves out what ``flush()`` does.
  ///
  /// - Throws: `CancellationError` if the task is cancelled.
  public nonisolated(nonsending) func waitUntilIdle() async throws {
    try await dispatcher.waitUntilIdle(nil)
  }

  /// Waits until no call or task is waiting or running, or until the time is up.
  ///
  /// - Throws: ``TimeoutError``, or `CancellationError` if the task is cancelled.
  @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
  public nonisolated(nonsending) func waitUntilIdle(timeout: Duration?) async throws {
    try await dispatcher.waitUntilIdle(
      timeout.map { TimeLimit($0, topicName: "", waitingFor: .idleness) }
    )
  }
}
