/// The runs of one task list, each of which starts when the one before it has finished.
final class TaskQueue: Sendable {
  let key: TopicKey
  /// For the list's nonisolated tasks.
  let lane: Lane
  let runs: Baton<TaskRun> = .init()
  /// The task whose turn it is. The baton's holder takes this lock to pass the turn, so that a flush inside a
  /// task can look at the waiting ones.
  private let turn: Locked<Call?> = .init(nil)
  /// The runs that have not started.
  let backlog: Backlog = .init()
  /// A run is cancelled if this has changed since its post.
  let cancellationCount: AtomicCounter = .init()
  /// The thread that holds the baton for a task inside a post.
  private let inlineThread: AtomicCounter = .init()

  init(_ key: TopicKey, lane: Lane) { (self.key, self.lane) = (key, lane) }

  /// Whether a new post's tasks must wait their turn.
  var isHeldElsewhere: Bool { runs.isBusy && inlineThread.value != ThreadContext.current.id }

  var waitingRuns: [TaskRun] { turn.withLock { _ in runs.waiting } }

  var current: Call? { turn.withLock { $0 } }

  /// Has other threads' posts wait their turn while `body` runs. False if it is the caller that must.
  func hold(_ body: () -> Void) -> Bool {
    let thread: ThreadContext = .current
    let isNested: Bool = inlineThread.value == thread.id
    guard isNested || runs.becomeBusy() else { return false }
    if !isNested {
      inlineThread.set(thread.id)
      thread.beginTurn(self)
    }
    body()
    guard !isNested else { return true }
    thread.endTurn(self)
    inlineThread.set(0)
    proceed(with: nil)
    return true
  }

  /// For the holder of the baton of `run`, or with nil of the queue's: gives the next task its turn, if one
  /// is there. It passes on the work of the runs that have ended, for the caller to leave.
  @inline(__always)
  func advance(from run: TaskRun?, _ didEnd: (WorkEntry) -> Void) {
    var last: Call?
    let call: Call? = turn.withLock { current in
      swap(&last, &current)
      current = nextCall(from: run, didEnd)
      return current
    }
    if let call { _ = call.lane.add(call) }
    _fixLifetime(last)
  }

  func proceed(with run: TaskRun?) {
    var ended: [WorkEntry] = []
    advance(from: run) { ended.append($0) }
    for work in ended { work.leave() }
  }

  /// A loop, because a long line of runs may end at once.
  @inline(__always)
  private func nextCall(from run: TaskRun?, _ didEnd: (WorkEntry) -> Void) -> Call? {
    var next: TaskRun? = run ?? startNextRun()
    while let run = next {
      switch run.nextStep() {
      case .call(let call): return call
      case .waitForPost: return nil
      case .end: didEnd(run.work)
      }
      next = startNextRun()
    }
    return nil
  }

  @inline(__always)
  private func startNextRun() -> TaskRun? {
    let run: TaskRun? = runs.next()
    if run != nil { backlog.remove() }
    return run
  }

  /// Cancels the running task, and has the waiting ones skipped.
  func cancelAll() {
    cancellationCount.add(1)
    if let call = current, call.run?.isCancelled == true { call.lane.cancel(call) }
  }
}

/// What a task has that a handler doesn't.
final class TaskSettings: Sendable {
  let name: String
  let stopsList: Bool
  let timeLimit: TimeLimit?
  let queue: TaskQueue
  let lane: Lane
  let runningCount: AtomicCounter = .init()

  init(name: String, stopsList: Bool, timeLimit: TimeLimit?, queue: TaskQueue, lane: Lane?) {
    (self.name, self.stopsList, self.timeLimit) = (name, stopsList, timeLimit)
    (self.queue, self.lane) = (queue, lane ?? queue.lane)
  }
}

/// Cancels a task when its time runs out, unless it is released first.
struct Timeout {
  private let error: any Error
  private let hasPassed: Locked<Bool> = .init(false)
  private let alarm: Alarm

  init(_ limit: TimeLimit, _ cancel: @escaping @Sendable () -> Void) {
    error = limit.error
    alarm = Alarm(at: limit.deadline, runsUserCode: true) { [hasPassed] in
      hasPassed.withLock { $0 = true }
      cancel()
    }
  }

  var errorIfPassed: (any Error)? { hasPassed.withLock { $0 } ? error : nil }
}
