extension NotifyCenter {
  /// What became of one ``postAndWait(_:_:from:)``.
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
  /// handler has returned is not waited for, with a diagnostic.
  ///
  /// - Throws: `CancellationError` if the task is cancelled, which ends the wait and not the delivery.
  @discardableResult
  public nonisolated(nonsending) func postAndWait<Payload>(
    _ topic: NotifyTopic<Payload>,
    _ payload: Payload,
    from sender: AnyObject? = nil
  ) async throws -> PostReport {
    let call: Call? = .currentAsync
    // Whoever waits for the caller's own call is blocked by this wait too.
    let caller: WorkEntry? = call?.countedWork
    let receipt: Receipt = .init(waiter: caller?.turnTaker, blockedWork: caller?.dependents ?? []) {
      [weak call] in call?.isFinished == false
    }
    let done: Latch = .init()
    dispatcher.post(topic, payload, from: sender, receipt: receipt)
    receipt.work.close { done.open() }
    await done.waitUnlessCancelled()
    let isFinished: Bool = receipt.work.isFinished
    let failures: [any Error] = receipt.takeErrors(isAbandoned: !isFinished)
    guard isFinished else { throw CancellationError() }
    return PostReport(handledCount: receipt.handledCount, failures: failures)
  }

  /// Posts to a topic that has no payload, and waits for this post's calls and tasks.
  @discardableResult
  public nonisolated(nonsending) func postAndWait(
    _ topic: NotifyTopic<Void>,
    from sender: AnyObject? = nil
  ) async throws -> PostReport {
    try await postAndWait(topic, (), from: sender)
  }
}
