// How a lane's calls are started: by a block on its queue, or by a task.

extension Lane {
  /// After so many, a task makes way for its executor's other work.
  private static var callsPerTask: Int { 128 }

  /// The body of a block. On a concurrent queue, one that finds a call running leaves its own to that.
  func drain(through due: Call?) {
    if earlyCount.value > 0 { _ = earlyCount.update { _ in 0 } }
    var horizon: UInt64 = 0
    func takeNext(_ line: inout Line) -> Call? {
      if let call = line.startSynchronousCall(through: horizon) { return call }
      line.endDraining()
      return nil
    }
    var next: Call? = update { line in
      horizon = line.lastPlace
      return line.beginDraining(through: due) ? takeNext(&line) : nil
    }
    while let call = next {
      call.runHere()
      call.conclude()
      next = update(takeNext)
    }
  }

  /// Detached, so that one poster's task-local values don't reach other posters' calls.
  func startTask(_ priority: Urgency, through due: Call?) {
    let canceller: TaskCanceller = .init()
    if isMain {
      canceller.start(priority.taskPriority) { @MainActor in
        await self.drain(through: due, at: priority, canceller)
      }
    } else {
      canceller.start(priority.taskPriority) {
        await self.drain(through: due, at: priority, canceller)
      }
    }
  }

  private nonisolated(nonsending) func drain(
    through due: Call?,
    at priority: Urgency,
    _ canceller: TaskCanceller
  ) async {
    guard update({ $0.beginDraining(through: due) }) else { return }
    for _ in 0..<Self.callsPerTask {
      // A handler can cancel its own task, which must not reach the next call.
      guard !Task.isCancelled, !canceller.isCancelled,
        let finishedCount = update({ line in
          line.firstDue().flatMap { $0.context.priority <= priority ? line.finishedCount : nil }
        })
      else { break }
      let (call, isDraining): (Call?, Bool) = await runNext(
        on: actor,
        heldSince: finishedCount,
        at: priority,
        canceller
      )
      // Now that the actor has been let go of, so that a flush finds it free. The main actor's task stays there.
      let handsOver: Bool = isDraining && call?.mayFreeOnFinishing == true
      if !isMain, call?.tether != nil { call?.markLeftLane() }
      // A `deinit` that flushes can't run the line's other calls from here, so another task must.
      if handsOver { update { $0.endDraining() } }
      call?.finish()
      guard isDraining, !handsOver else { return }
    }
    update { $0.endDraining() }
  }

  /// Runs the first call, if it is for this task. Also returns whether this task still drains the line.
  private func runNext(
    on actor: isolated (any Actor)?,
    heldSince finishedCount: Int,
    at priority: Urgency,
    _ canceller: TaskCanceller
  ) async -> (Call?, Bool) {
    var (isAsync, isHandedOver): (Bool, Bool) = (false, false)
    let started: Call? = update { line in
      // If a call has finished meanwhile, this task's hold may be all that keeps the actor.
      guard line.finishedCount == finishedCount, let call = line.firstDue(),
        call.context.priority <= priority
      else { return nil }
      isAsync = call.needsTask
      if isAsync || call.run != nil { call.canceller = canceller }
      // Whoever takes over must get onto the actor, and so comes after the handler has started.
      isHandedOver = isAsync && actor != nil
      if isHandedOver { line.endDraining() }
      return line.start(call)
    }
    guard let call = started else { return (nil, true) }
    if isAsync { await call.run(on: actor) } else { call.runHere() }
    guard isAsync || call.run != nil else { return (call, true) }
    defer {
      // Only now, since a replacement may read the payload of the call that is running.
      if isAsync { call.releaseContents() }
      call.passTurn()
    }
    return update { line in
      line.noteFinish(of: call)
      return (call, !isHandedOver || line.beginDraining(through: nil))
    }
  }
}
