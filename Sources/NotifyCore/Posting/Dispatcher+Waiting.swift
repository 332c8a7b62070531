// The waits for a center's work. Each then lets the reclaimer tidy up, which can't make it fail.

import Dispatch

extension Dispatcher {
  /// Waits for the work that was counted before this call.
  nonisolated(nonsending) func flush() async {
    guard !refusesWait("flush()", from: .currentAsync) else { return }
    await Latch.wait { scheduler.afterCurrentWork($0) }
    await Latch.wait { tidy(then: $0) }
    MainChores.runIfOnMainActor()
  }

  nonisolated(nonsending) func waitUntilIdle(_ timeLimit: TimeLimit?) async throws {
    try Task.checkCancellation()
    guard !refusesWait("waitUntilIdle()", from: .currentAsync) else { return }
    let deadline: DispatchTime = timeLimit?.interval.after(.now()) ?? .distantFuture
    if scheduler.work.isIdle, deadline <= .now() { return }
    repeat {
      var work: WorkCount?
      try await wait(until: deadline) { work = scheduler.afterCurrentWork($0) }
      guard work?.isFinished == true, scheduler.work.isIdle else { continue }
      try await wait(until: deadline) { tidy(then: $0) }
      MainChores.runIfOnMainActor()
      // What was freed may have posted.
      if scheduler.work.isIdle { return }
    } while .now() < deadline
    throw timeLimit?.error ?? CancellationError()
  }

  func flush(blockingUntil deadline: DispatchTime) -> Bool {
    guard !refusesWait("flush(blockingUntil:)", from: .current) else { return false }
    let (worked, tidied): (DispatchSemaphore, DispatchSemaphore) = (
      .init(value: 0), .init(value: 0)
    )
    let work: WorkCount? = scheduler.afterCurrentWork { worked.signal() }
    let isFinished: Bool = block(on: worked, until: deadline) {
      scheduler.mainLane.runSynchronousCalls { work?.isFinished == false && .now() < deadline }
    }
    tidy { tidied.signal() }
    _ = block(on: tidied, until: deadline, meanwhileOnMainActor: MainChores.runIfOnMainActor)
    MainChores.runIfOnMainActor()
    return isFinished
  }

  private func tidy(then done: @escaping @Sendable () -> Void) {
    guard let reclaimer = registry.reclaimer, !Reclaimer.isSweeping else { return done() }
    reclaimer.tidy { [lanes = scheduler.lanes] in
      lanes.prune()
      done()
    }
  }

  private nonisolated(nonsending) func wait(
    until deadline: DispatchTime,
    for start: (_ done: @escaping @Sendable () -> Void) -> Void
  ) async throws {
    let done: Latch = .init()
    start { done.open() }
    let alarm: Alarm? = deadline == .distantFuture ? nil : Alarm(at: deadline) { done.open() }
    await done.waitUnlessCancelled()
    withExtendedLifetime(alarm) {}
    try Task.checkCancellation()
  }

  private func block(
    on done: DispatchSemaphore,
    until deadline: DispatchTime,
    meanwhileOnMainActor help: () -> Void
  ) -> Bool {
    guard MainQueue.isCurrent else { return done.wait(timeout: deadline) == .success }
    // Background work may yet leave something for the main actor, so it looks again and again.
    repeat {
      help()
      if done.wait(timeout: min(deadline, .now() + .milliseconds(1))) == .success { return true }
    } while .now() < deadline
    return false
  }

  /// Whether the caller is part of this center's work, and so would wait for itself. Reports it.
  private func refusesWait(_ name: String, from call: Call?) -> Bool {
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
