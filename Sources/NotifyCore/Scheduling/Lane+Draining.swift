// How a lane's calls are started: by a block on its queue, or by a task.

extension Lane {
  /// What a task knows of its next call.
  fileprivate enum Turn: Equatable {
    /// One is due, and so many have finished that could be cancelled.
    case next(finishedCount: Int)
    /// None was due when it last looked.
    case unknown
    /// It no longer drains the line.
    case handedOver
  }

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
    var turn: Turn = update {
      $0.beginDraining(through: due) ? $0.nextTurn(at: priority) : .handedOver
    }
    for _ in 0..<Self.callsPerTask {
      if turn == .unknown {
        turn = update { line in
          let turn: Turn = line.nextTurn(at: priority)
          guard turn == .unknown else { return turn }
          line.endDraining()
          return .handedOver
        }
      }
      guard case .next(let finishedCount) = turn else { return }
      // A handler can cancel its own task, which must not reach the next call.
      guard !Task.isCancelled, !canceller.isCancelled else { break }
      let call: Call?
      (call, turn) = await runNext(on: actor, heldSince: finishedCount, at: priority, canceller)
      let isDraining: Bool = turn != .handedOver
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

  /// Runs the first call, if it is for this task.
  private func runNext(
    on actor: isolated (any Actor)?,
    heldSince finishedCount: Int,
    at priority: Urgency,
    _ canceller: TaskCanceller
  ) async -> (Call?, Turn) {
    var (isAsync, turn): (Bool, Turn) = (false, .unknown)
    let started: Call? = update { line in
      // If a call has finished meanwhile, this task's hold may be all that keeps the actor.
      guard line.finishedCount == finishedCount, let call = line.firstDue(),
        call.context.priority <= priority
      else { return nil }
      isAsync = call.needsTask
      if isAsync || call.run != nil { call.canceller = canceller }
      line.start(call)
      // Whoever takes over must get onto the actor, and so comes after the handler has started.
      turn = isAsync && actor != nil ? .handedOver : line.nextTurn(at: priority)
      if turn == .handedOver { line.endDraining() }
      return call
    }
    guard let call = started else { return (nil, turn) }
    if isAsync { await call.run(on: actor) } else { call.runHere() }
    guard isAsync || call.run != nil else { return (call, turn) }
    update { line in
      line.noteFinish(of: call)
      if turn != .handedOver || line.beginDraining(through: nil) {
        turn = line.nextTurn(at: priority)
      }
    }
    // Only now, since a replacement may read the payload of the call that is running.
    if isAsync { call.releaseContents() }
    call.passTurn()
    return (call, turn)
  }
}

extension Line {
  @inline(__always)
  fileprivate mutating func nextTurn(at priority: Urgency) -> Lane.Turn {
    guard let first = priorityOfFirstDue(), first <= priority else { return .unknown }
    return .next(finishedCount: finishedCount)
  }
}
