/// Calls that a task awaits one after another: those of an actor, an async handler or a task list.
///
/// Posts add to `inbox` alone. The lock is shared by the consumer and those who cancel or ask.
class AsyncLane: Lane, @unchecked Sendable {
  /// One task's time as the consumer. A new turn starts for a higher priority, and after a cancel.
  private typealias Turn = TaskCanceller

  private struct State {
    var calls: Deque<WaitingCall> = .init()
    var running: (call: WaitingCall, turn: Turn)?
    /// So many of the first `calls` are known to have finished without the consumer.
    var finishedCount: Int = 0
  }

  private static var callsPerYield: Int { 128 }

  private let hasAsyncCalls: Bool
  private let inbox: Inbox<WaitingCall> = .init()
  private let state: Locked<State> = .init(State())

  init(hasAsyncCalls: Bool) { self.hasAsyncCalls = hasAsyncCalls }

  final override var runsTasks: Bool { true }

  final override func schedule(_ call: WaitingCall) {
    if inbox.push(call) { startTurn(priority: call.context.priority) }
  }

  /// Drops the waiting calls, and cancels the running one.
  final func cancelAll() {
    var withdrawn: [WaitingCall] = []
    let turn: Turn? = state.withLock { state in
      state.calls.append(from: inbox)
      state.running?.call.markCancelled()
      state.running?.turn.request()
      let waiting: [WaitingCall] = state.calls.elements
      state = State(running: state.running)
      for call in waiting {
        call.markCancelled()
        if call.withdraw() { withdrawn.append(call) } else { state.calls.append(call) }
      }
      return state.running?.turn
    }
    turn?.cancel()
    for call in withdrawn {
      noteStart(of: call)
      call.finish()
    }
  }

  /// The call whose turn it is, though the consumer may not have come to it.
  final var firstUnfinished: WaitingCall? {
    state.withLock { state in
      if let running = state.running?.call, !running.isFinished { return running }
      state.calls.append(from: inbox)
      while state.calls[state.finishedCount]?.isFinished == true { state.finishedCount += 1 }
      return state.calls[state.finishedCount]
    }
  }

  private func startTurn(priority: Urgency) {
    let turn: Turn = .init()
    // Detached, so that one poster's task-local values don't reach other posters' calls.
    turn.attach(
      Task.detached(priority: priority.taskPriority) { await self.consume(as: turn, at: priority) }
    )
  }

  private func consume(as turn: Turn, at priority: Urgency) async {
    var count: Int = 0
    while let call = takeNext(as: turn, at: priority) {
      await call.runOnActor(in: self)
      count += 1
      if count.isMultiple(of: Self.callsPerYield) { await Task.yield() }
    }
  }

  /// Nil when the lane has become idle, or a new turn has taken over.
  private func takeNext(as turn: Turn, at currentPriority: Urgency) -> WaitingCall? {
    var newPriority: Urgency?
    // Taken out, so that it is released after unlocking.
    var previous: WaitingCall?
    // A handler can cancel its own task, which must not reach the next call.
    let isCancelled: Bool = hasAsyncCalls && Task.isCancelled
    let next: WaitingCall? = state.withLock { state in
      previous = state.running.take()?.call
      while state.calls.isEmpty {
        if inbox.becomeIdleIfEmpty() { return nil }
        state.calls.append(from: inbox)
      }
      let priority: Urgency = state.calls.first?.context.priority ?? .medium
      guard priority <= currentPriority, !turn.isCancelled, !isCancelled else {
        newPriority = priority
        return nil
      }
      state.finishedCount = max(0, state.finishedCount - 1)
      state.running = state.calls.popFirst().map { ($0, turn) }
      return state.running?.call
    }
    withExtendedLifetime(previous) { newPriority.map(startTurn) }
    return next
  }
}
