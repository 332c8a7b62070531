import Dispatch

extension NotifyCenter {
  /// What became of one `postAndWait`.
  public struct PostReport: Sendable {
    /// How many handlers and tasks ran, those that threw included. Blocks and selectors that heard the
    /// post in the bridged center don't count.
    public let handledCount: Int
    /// What handlers and tasks threw.
    public let failures: [any Error]
  }

  /// Posts as `post` does, and returns when each call and task of this post has finished
  /// or been skipped.
  ///
  /// It waits for no other post, so a producer that awaits it goes no faster than its observers.
  /// Errors go to the report, not to diagnostics. A call that could start only after the caller's own
  /// handler has returned is not waited for, with a diagnostic. If a newer payload replaces this one, as with
  /// `latest` or `debounced`, it waits for that call and reports its result.
  ///
  /// - Throws: `CancellationError` if the task is cancelled, which ends the wait and not the delivery.
  @discardableResult
  public nonisolated(nonsending) func postAndWait<Payload>(
    _ topic: NotifyTopic<Payload>,
    _ payload: Payload,
    from sender: AnyObject? = nil,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) async throws -> PostReport {
    try await wait(nil) {
      dispatcher.post(topic, payload, from: sender, at: SourceLocation(fileID, line), receipt: $0)
    }
  }

  /// Posts to a topic that has no payload, and waits for this post's calls and tasks.
  @discardableResult
  public nonisolated(nonsending) func postAndWait(
    _ topic: NotifyTopic<Void>,
    from sender: AnyObject? = nil,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) async throws -> PostReport {
    try await postAndWait(topic, (), from: sender, fileID: fileID, line: line)
  }

  /// Posts, and waits for this post's calls and tasks, or until the time is up.
  ///
  /// - Throws: ``TimeoutError``, or `CancellationError`. Either ends the wait and not the delivery.
  @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
  @discardableResult
  public nonisolated(nonsending) func postAndWait<Payload>(
    _ topic: NotifyTopic<Payload>,
    _ payload: Payload,
    from sender: AnyObject? = nil,
    timeout: Duration?,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) async throws -> PostReport {
    try await wait(timeout.map { TimeLimit($0, topicName: topic.name, waitingFor: .delivery) }) {
      dispatcher.post(topic, payload, from: sender, at: SourceLocation(fileID, line), receipt: $0)
    }
  }

  /// Posts to a topic that has no payload, and waits for its calls and tasks, or until the time is up.
  @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
  @discardableResult
  public nonisolated(nonsending) func postAndWait(
    _ topic: NotifyTopic<Void>,
    from sender: AnyObject? = nil,
    timeout: Duration?,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) async throws -> PostReport {
    try await postAndWait(topic, (), from: sender, timeout: timeout, fileID: fileID, line: line)
  }

  @inline(__always)
  nonisolated(nonsending) func wait(
    _ limit: TimeLimit?,
    for post: (Receipt) -> Void
  ) async throws -> PostReport {
    let receipt: Receipt = .init(caller: .currentAsync)
    // A post that has been handled is reported, even to a task that is cancelled.
    await Latch.waitUnlessCancelled(until: limit?.deadline ?? .distantFuture) {
      post(receipt)
      receipt.work.close(onFinish: $0)
    }
    let isFinished: Bool = receipt.work.isFinished
    let failures: [any Error] = receipt.takeErrors(isAbandoned: !isFinished)
    guard isFinished else {
      try Task.checkCancellation()
      throw limit?.error ?? CancellationError()
    }
    return PostReport(handledCount: receipt.handledCount, failures: failures)
  }
}
