// The waits for a center's work. All of them go by the scheduler's count.

import Dispatch

extension Dispatcher {
  /// Waits for the work that was counted before this call, and for a sweep.
  nonisolated(nonsending) func flush() async {
    guard !refusesWait("flush()", from: .currentAsync) else { return }
    let done: Latch = .init()
    registry.sweepForFlush()
    scheduler.afterCurrentWork { done.open() }
    await done.wait()
  }

  nonisolated(nonsending) func waitUntilIdle(_ timeLimit: TimeLimit?) async throws {
    try Task.checkCancellation()
    guard !refusesWait("waitUntilIdle()", from: .currentAsync) else { return }
    let deadline: DispatchTime = timeLimit?.interval.after(.now()) ?? .distantFuture
    if scheduler.isIdle, deadline <= .now() { return }
    registry.sweepForFlush()
    repeat {
      let done: Latch = .init()
      let work: WorkCount? = scheduler.afterCurrentWork { done.open() }
      let alarm: Alarm? = timeLimit.map { _ in Alarm(at: deadline) { done.open() } }
      await done.waitUnlessCancelled()
      withExtendedLifetime(alarm) {}
      try Task.checkCancellation()
      if work?.isFinished == true, scheduler.isIdle { return }
    } while .now() < deadline
    throw timeLimit?.error ?? CancellationError()
  }

  func flush(blockingUntil deadline: DispatchTime) -> Bool {
    guard !refusesWait("flush(blockingUntil:)", from: .current) else { return false }
    let done: DispatchSemaphore = .init(value: 0)
    registry.sweepForFlush()
    let work: WorkCount? = scheduler.afterCurrentWork { done.signal() }
    guard MainQueue.isCurrent else { return done.wait(timeout: deadline) == .success }
    // Background work may yet queue calls for the main actor, so it looks again and again.
    repeat {
      scheduler.mainLane.runWaitingCalls { work?.isFinished == false && .now() < deadline }
      if done.wait(timeout: min(deadline, .now() + .milliseconds(1))) == .success { return true }
    } while .now() < deadline
    return false
  }

  /// Whether the caller is part of this center's work, and so would wait for itself. Reports it.
  private func refusesWait(_ name: String, from call: WaitingCall?) -> Bool {
    guard let context = call?.context, context.scheduler == ObjectIdentifier(scheduler) else {
      return false
    }
    report(
      .invalidArgument,
      context.key,
      "\(name) was called from one of this center's handlers or tasks, and would wait for itself. Call it elsewhere."
    )
    return true
  }
}
