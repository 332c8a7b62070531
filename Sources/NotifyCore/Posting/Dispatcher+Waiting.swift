// The waits for a center's work. One from outside its handlers then lets the reclaimer tidy up, which can't
// make it fail.

import Dispatch

extension Dispatcher {
  /// Waits for the work that was counted before this call.
  nonisolated(nonsending) func flush() async {
    if let wait = beginInnerWait(blockingThread: false) {
      defer { wait.end() }
      while !wait.isOver { await Latch.wait(until: wait.nextLook) }
      return
    }
    await Latch.wait { scheduler.work.after(scheduler.beginWait(), $0) }
    await Latch.wait { tidy(then: $0) }
    MainChores.runIfOnMainActor()
  }

  nonisolated(nonsending) func waitUntilIdle(_ timeLimit: TimeLimit?) async throws {
    try Task.checkCancellation()
    let deadline: DispatchTime = timeLimit?.deadline ?? .distantFuture
    if scheduler.work.isIdle, deadline <= .now() { return }
    repeat {
      if try await flushLeavesNothing(by: deadline) { return }
    } while .now() < deadline
    throw timeLimit?.error ?? CancellationError()
  }

  func flush(blockingUntil deadline: DispatchTime) -> Bool {
    if let wait = beginInnerWait(blockingThread: true) {
      defer { wait.end() }
      return block(for: wait.mark, until: deadline, as: wait)
    }
    let mark: WorkTracker.Position = scheduler.beginWait()
    let isFinished: Bool = block(for: mark, until: deadline, as: nil)
    let tidied: DispatchSemaphore = .init(value: 0)
    tidy { tidied.signal() }
    // Background work may yet leave something for the main actor, so that looks again and again.
    repeat {
      MainChores.runIfOnMainActor()
    } while tidied.wait(
      timeout: MainQueue.isCurrent ? min(deadline, .now() + .milliseconds(1)) : deadline
    ) == .timedOut && .now() < deadline
    MainChores.runIfOnMainActor()
    return isFinished
  }

  /// Nil unless the caller holds up some work, of any center.
  private func beginInnerWait(blockingThread: Bool) -> InnerWait? {
    let obstacles: [Obstacle] = Obstacle.ofCaller(blockingThread: blockingThread)
    return obstacles.isEmpty ? nil : InnerWait(in: scheduler, behind: obstacles)
  }

  private nonisolated(nonsending) func flushLeavesNothing(
    by deadline: DispatchTime
  ) async throws -> Bool {
    if let wait = beginInnerWait(blockingThread: false) {
      defer { wait.end() }
      while !wait.isOver {
        guard .now() < deadline else { return false }
        try await waitOrThrow(until: min(wait.nextLook, deadline)) { _ in }
      }
      return !scheduler.work.hasWork(after: wait.mark)
    }
    try await waitOrThrow(until: deadline) {
      scheduler.work.after(scheduler.beginWait(), $0)
    }
    guard scheduler.work.isIdle else { return false }
    try await waitOrThrow(until: deadline) { tidy(then: $0) }
    MainChores.runIfOnMainActor()
    // What was freed may have posted.
    return scheduler.work.isIdle
  }

  private nonisolated(nonsending) func waitOrThrow(
    until deadline: DispatchTime,
    for start: (_ done: @escaping @Sendable () -> Void) -> Void
  ) async throws {
    await Latch.waitUnlessCancelled(until: deadline, for: start)
    try Task.checkCancellation()
  }

  /// Meanwhile it does the work of the actor or queue that it blocks.
  private func block(
    for mark: WorkTracker.Position,
    until deadline: DispatchTime,
    as inner: InnerWait?
  ) -> Bool {
    let (work, done): (WorkTracker, DispatchSemaphore) = (scheduler.work, .init(value: 0))
    var lanes: [Lane] = Call.onStack.filter { $0.context.scheduler == ObjectIdentifier(scheduler) }
      .compactMap(\.blockedLane)
    var runLoop: MainRunLoop? = lanes.contains(where: \.isMain) ? nil : MainRunLoop()
    if MainQueue.isCurrent { lanes.append(scheduler.mainLane) }
    if inner == nil { work.after(mark) { done.signal() } }
    guard !lanes.isEmpty || inner != nil else {
      return done.wait(timeout: deadline) == .success
    }
    while true {
      for lane in lanes {
        lane.runSynchronousCalls(passesAsyncCalls: !lane.isMain || runLoop?.canTurn != true) {
          !work.hasFinished(mark) && .now() < deadline
        }
      }
      if inner?.isOver ?? work.hasFinished(mark) { return true }
      if let inner, inner.isStalled { return inner.isOver }
      guard .now() < deadline else { return false }
      if runLoop?.canTurn == true, scheduler.mainLane.asyncCount.value > 0 {
        runLoop?.turn()
      } else {
        _ = done.wait(timeout: min(deadline, .now() + .milliseconds(1)))
      }
    }
  }

  private func tidy(then done: @escaping @Sendable () -> Void) {
    guard let reclaimer = registry.reclaimer, !Reclaimer.isSweeping else { return done() }
    reclaimer.tidy { [lanes = scheduler.lanes] in
      lanes.prune()
      done()
    }
  }
}
