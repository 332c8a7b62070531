// How a lane's calls are started: by a block on its queue, or by a task.

extension Lane {
  /// What a task knows of its next call.
  fileprivate enum Turn: Equatable {
    /// One may be due, and so many have finished that could be cancelled.
    case next(finishedCount: Int)
    /// An async one is due, and it has no scope yet.
    case needsScope
    /// None was due when it last looked.
    case unknown
    /// It no longer drains the line.
    case handedOver
  }

  /// What a task that drains the line is able to run.
  fileprivate struct Drainer {
    let priority: Urgency
    let canceller: TaskCanceller
    /// Nil until it comes to an async call.
    var scope: TaskSlot<Call>.Scope?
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
    let drainer: Drainer = .init(priority: priority, canceller: TaskCanceller())
    if isMain {
      drainer.canceller.start(priority.taskPriority) { @MainActor in
        await self.drain(through: due, as: drainer, on: MainActor.shared)
      }
    } else {
      drainer.canceller.start(priority.taskPriority) {
        await self.drain(through: due, as: drainer, on: nil)
      }
    }
  }

  @inline(__always)
  private func drain(through due: Call?, as drainer: Drainer, on home: isolated (any Actor)?) async
  {
    var turn: Turn = join(as: drainer, through: due)
    if turn != .needsScope { turn = await drain(from: turn, as: drainer, on: home) }
    guard turn == .needsScope else { return }
    await Call.inTask.withScope(on: home) { scope in
      var drainer: Drainer = drainer
      drainer.scope = scope
      _ = await drain(from: .unknown, as: drainer, on: home)
    }
  }

  private func join(as drainer: Drainer, through due: Call?) -> Turn {
    update { $0.beginDraining(through: due) ? $0.nextTurn(for: drainer) : .handedOver }
  }

  /// Goes on until it needs a scope, or has handed the line over.
  private func drain(
    from first: Turn,
    as drainer: Drainer,
    on _: isolated (any Actor)?
  ) async -> Turn {
    var turn: Turn = first
    for count in 0..<Self.callsPerTask {
      if turn == .unknown {
        turn = update { line in
          let turn: Turn = line.nextTurn(for: drainer)
          guard turn == .unknown else { return turn }
          line.endDraining()
          return .handedOver
        }
      }
      guard case .next(let finishedCount) = turn else { return turn }
      // A handler can cancel its own task or start another, and neither must reach the next call.
      guard !Task.isCancelled, !drainer.canceller.isCancelled,
        count == 0 || drainer.scope?.isShared != true
      else { break }
      let call: Call?
      (call, turn) = await runNext(on: actor, heldSince: finishedCount, as: drainer)
      // Now that the actor has been let go of, so that a flush finds it free. The main actor's task stays there.
      let handsOver: Bool = turn != .handedOver && call?.mayFreeOnFinishing == true
      if !isMain, call?.tether != nil { call?.markLeftLane() }
      // A `deinit` that flushes can't run the line's other calls from here, so another task must.
      if handsOver { update { $0.endDraining() } }
      call?.finish()
      // The other may be behind later blocks, so this one goes on if it can.
      if handsOver { turn = join(as: drainer, through: nil) }
      guard turn != .handedOver else { return turn }
    }
    update { $0.endDraining() }
    return .handedOver
  }

  /// Runs the first call, if it is for this task.
  private func runNext(
    on actor: isolated (any Actor)?,
    heldSince finishedCount: Int,
    as drainer: Drainer
  ) async -> (Call?, Turn) {
    var (isAsync, turn): (Bool, Turn) = (false, .unknown)
    let started: Call? = update { line in
      // If a call has finished meanwhile, this task's hold may be all that keeps the actor.
      guard line.nextTurn(for: drainer) == .next(finishedCount: finishedCount),
        let call = line.firstDue()
      else { return nil }
      isAsync = call.needsTask
      if isAsync || call.run != nil { call.canceller = drainer.canceller }
      line.start(call)
      // Whoever takes over must get onto the actor, and so comes after the handler has started.
      turn = isAsync && actor != nil ? .handedOver : line.nextTurn(for: drainer)
      if turn == .handedOver { line.endDraining() }
      return call
    }
    guard let call = started else { return (nil, turn) }
    var last: Registration?
    if isAsync, let scope = drainer.scope {
      last = await call.run(in: scope, on: actor)
    } else {
      call.runHere()
    }
    guard isAsync || call.run != nil else { return (call, turn) }
    update { line in
      line.noteFinish(of: call)
      guard turn != .handedOver || line.beginDraining(through: nil) else { return }
      // A list's next task has yet to get its turn, and it costs no hop to try.
      turn = call.run != nil && actor == nil ? line.anyTurn : line.nextTurn(for: drainer)
    }
    // Only now, since a replacement may read the payload of the call that is running.
    if let last { call.releaseContents(after: last) }
    call.passTurn()
    return (call, turn)
  }
}

extension Line {
  fileprivate var anyTurn: Lane.Turn { .next(finishedCount: finishedCount) }

  @inline(__always)
  fileprivate mutating func nextTurn(for drainer: Lane.Drainer) -> Lane.Turn {
    withFirstDue { [anyTurn] call in
      guard call.context.priority <= drainer.priority else { return nil }
      return drainer.scope == nil && call.needsTask ? .needsScope : anyTurn
    } ?? .unknown
  }
}
