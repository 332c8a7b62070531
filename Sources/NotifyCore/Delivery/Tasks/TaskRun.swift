/// The tasks of one post that could not run before it returned.
///
/// A run takes its place in the list's lane at once, so that no later post overtakes it, and starts
/// when the post has ended. A synchronous main-actor task also takes a slot in the main lane, among
/// the post's main-actor observers, and runs there if its turn in the list has come.
///
/// The lane's consumer reaches such a task through the main lane too, behind all of the run's
/// slots. So the two never work on one run at the same time.
///
/// Unchecked: `entries` is the post's until `isSealed`, and constant afterwards.
final class TaskRun: WaitingCall, @unchecked Sendable {
  /// Adds the tasks as the post reaches them. The post releases it when there are no more.
  final class Builder {
    private let run: TaskRun

    init(for post: borrowing Post, startingAt task: TaskRegistration) {
      let context: CallContext = task.scheduler.makeContext(
        for: post,
        in: task.listLane,
        at: task.location
      )
      run = TaskRun(
        context,
        lane: task.listLane,
        mainLane: task.scheduler.mainLane,
        reporter: post.reporter
      )
      task.listLane.unfinishedRuns.add(1)
      task.scheduler.enqueue(run, in: task.listLane, for: post, at: task.location)
    }

    deinit { run.seal() }

    func append(_ step: TaskStep, of task: TaskRegistration, for post: borrowing Post) {
      let entry: Entry = .init(
        step,
        after: run.entries.last,
        of: task
      )
      run.entries.append(entry)
      guard entry.hasSlot else { return }
      for earlier in run.entries.dropLast().reversed().prefix(while: {
        $0.suitsMainActor && !$0.hasSlot
      }) { earlier.isBeforeSlot = true }
      var context: CallContext = run.uncountedContext
      context.work = task.scheduler.enterWork()
      run.mainLane.enqueue(
        ClosureCall(context, for: task.recipient) { [run] in run.performInSlot(entry) }
      )
    }
  }

  /// Unchecked: `step` belongs to whoever's turn it is.
  private final class Entry: FlaggedObject, @unchecked Sendable {
    var step: TaskStep?
    /// The run's array keeps it.
    unowned let previous: Entry?
    let hasSlot: Bool
    /// Whether the task could run on the main actor, as it would in a post from there.
    let suitsMainActor: Bool
    /// Whether a slot might run it. The post sets it, and the consumer reads it.
    var isBeforeSlot: Bool = false
    /// Used on the main actor alone.
    var hasSlotPassed: Bool = false

    init(_ step: TaskStep, after previous: Entry?, of task: TaskRegistration) {
      self.step = step
      self.previous = previous
      hasSlot = task.isSynchronousOnMainActor
      suitsMainActor = hasSlot || (!task.isAsync && task.destination.isPostingThread)
      super.init()
    }

    var isDone: Bool { flags != 0 }

    func markDone() { _ = insertFlags(1) }
  }

  private static var runsPerTrip: Int { 256 }

  private let lane: TaskLane
  private let mainLane: MainLane
  /// Keeps the center alive until the run has finished.
  private let center: Locked<(any Reporter)?>
  private var entries: [Entry] = []
  private let isSealed: AtomicFlag = .init(false)
  private let sealed: Latch = .init()
  private let isRunningOnMainActor: AtomicFlag = .init(false)

  private init(_ context: CallContext, lane: TaskLane, mainLane: MainLane, reporter: any Reporter) {
    self.lane = lane
    self.mainLane = mainLane
    center = Locked(reporter)
    super.init(context)
  }

  override var isAsync: Bool { true }

  override func perform(on actor: isolated (any Actor)?) async {
    await sealed.wait()
    guard let reporter = center.withLock({ $0 }) else { return }
    var hasPassedSlots: Bool = false
    for entry in entries {
      if entry.hasSlot || entry.isBeforeSlot, !isFinished, !hasPassedSlots || !entry.isDone {
        hasPassedSlots = true
        await mainLane.perform(uncountedContext) { self.performOverdue() }
      }
      // A slot's task may be spinning the run loop, under which the main lane went on.
      while !entry.isDone, isRunningOnMainActor.value { await Task.yield() }
      guard !entry.isDone, let step = entry.step.take() else { continue }
      // Calls that were queued for the task's actor before it go first.
      if !isCancelled, let lane = step.task?.actorLane, lane.waitingCount > 0 {
        await lane.perform(uncountedContext)
      }
      if !isCancelled { record(await step.perform(reporter: reporter), reporter: reporter) }
      entry.markDone()
    }
  }

  override func withdraw() -> Bool { isRunningOnMainActor.set(true) }

  override func discard() {
    lane.unfinishedRuns.add(-1)
    _ = center.withLock { $0.take() }
  }

  /// For calls that are made on the run's behalf.
  private var uncountedContext: CallContext {
    var context: CallContext = context
    (context.work, context.receipt) = (nil, nil)
    return context
  }

  private func seal() {
    isSealed.set(true)
    finishIfDone()
    sealed.open()
  }

  /// Lets the list's next post run at once, without waiting for the consumer to notice.
  private func finishIfDone() {
    if isSealed.value, entries.last?.isDone != false { finish() }
  }

  /// Runs a main-actor task in its place among the observers, if the earlier tasks are done.
  private func performInSlot(_ entry: Entry) {
    entry.hasSlotPassed = true
    guard !isRunningOnMainActor.value, lane.firstUnfinished === self else { return }
    var due: [Entry] = [entry]
    while let previous = due.last?.previous, !previous.isDone { due.append(previous) }
    // Earlier nonisolated tasks run here too, as in a main-actor post. Not inside another post,
    // which must run none but its own listeners' code.
    guard
      due.count == 1
        || (due.allSatisfy(\.suitsMainActor) && ThreadContext.current.counters.depth == 0)
    else { return }
    for next in due.reversed() {
      performOnMainActor(next)
      guard next.isDone else { return }
    }
    finishIfDone()
  }

  /// Runs the tasks whose slots came too early, in this run and the next. One trip to the main actor
  /// for each of them could never work off a backlog.
  private func performOverdue() {
    var next: TaskRun? = self
    for _ in 0..<Self.runsPerTrip {
      guard let run = next, run.isSealed.value else { return }
      let overdue: ClosureCall = .init(run.uncountedContext) {
        for entry in run.entries where entry.hasSlotPassed && !entry.isDone {
          run.performInSlot(entry)
        }
      }
      overdue.performInContext()
      next = run.isFinished ? lane.firstUnfinished as? TaskRun : nil
    }
  }

  private func performOnMainActor(_ entry: Entry) {
    guard !entry.isDone, let step = entry.step, let reporter = center.withLock({ $0 }),
      isRunningOnMainActor.set(true)
    else { return }
    defer { isRunningOnMainActor.set(false) }
    guard let outcome = isCancelled ? .skipped : step.performOnMainActor(reporter: reporter) else {
      return
    }
    record(outcome, reporter: reporter)
    entry.step = nil
    entry.markDone()
  }

  private func record(_ outcome: TaskRegistration.Outcome, reporter: any Reporter) {
    switch outcome {
    case .completed:
      context.receipt?.noteHandled()
    case .failed(let error, let task):
      context.receipt?.noteHandled()
      if !(error is CancellationError && isCancelled) {
        task.fail(with: error, receipt: context.receipt, reporter: reporter)
      }
      if task.settings.stopsList { markCancelled() }
    case .skipped, .superseded:
      break
    }
  }
}
