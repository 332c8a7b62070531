/// The tasks of one post that could not run before it returned.
///
/// Each is a call like a handler's, and takes its post's place in its own lane at once. It joins the line
/// there when the task before it has finished.
///
/// Unchecked: `unplaced` is the poster's, and `replacement` belongs to the task whose turn it is.
final class TaskRun: @unchecked Sendable {
  private enum Step {
    case task(Call)
    case end
  }

  let work: WorkEntry
  let queue: TaskQueue
  private let cancellationCount: Int64
  private let hasFailed: AtomicFlag = .init(false)
  /// The queue holds the baton until it is this run's turn.
  private let steps: Baton<Step> = .init(isHeld: true)
  /// Synchronous nonisolated tasks. Ahead of one on the main actor they run there too, so that it keeps
  /// its priority among the observers.
  private var unplaced: [Call] = []
  private var replacement: Call?

  init(in queue: TaskQueue, _ work: WorkEntry) {
    (self.queue, self.work, cancellationCount) = (queue, work, queue.cancellationCount.value)
  }

  var isCancelled: Bool { queue.cancellationCount.value != cancellationCount }

  var isStopped: Bool { hasFailed.value || isCancelled }

  /// Whether it has had its turn, and all its tasks so far have finished.
  var waitsForItsPost: Bool { !steps.isHeld }

  /// Takes its turn in the queue, before any later post can. Returns whether that made a backlog.
  func begin() -> Bool {
    let isNewBacklog: Bool = queue.backlog.add()
    ThreadContext.current.beginTurn(self)
    if queue.runs.add(self) { queue.startNextRun()?.proceed() }
    return isNewBacklog
  }

  func append(_ call: Call) {
    let isSynchronous: Bool = !call.registration.traits.contains(.async)
    if isSynchronous, call.lane === queue.lane { return unplaced.append(call) }
    placeWaitingTasks(in: isSynchronous && call.lane.isMain ? call.lane : queue.lane)
    place(call)
  }

  /// Call it when the post has reached all of its tasks.
  func seal() {
    ThreadContext.current.endTurn(self)
    placeWaitingTasks()
    if steps.add(.end) { proceed() }
  }

  /// Lets every task that the post has reached so far run. Only the poster may call it.
  func placeWaitingTasks() { placeWaitingTasks(in: queue.lane) }

  /// Has the later tasks skipped.
  func stop() { hasFailed.set(true) }

  /// If a skipped task has a newer version, gives that the same turn.
  func repeatIfReplaced(_ call: Call) {
    guard let event = call.contents.event, let center = call.contents.center,
      let (task, payload) = call.registration.successor(
        taking: call.contents.payload,
        or: event,
        reporter: center
      ),
      let lane = task.task?.lane
    else { return }
    var contents: Call.Contents = call.contents
    contents.payload = payload
    let sticky: StickyTicket? =
      task.whileInUse { task.extras?.stickyOrder?.ticket(for: call.context.stickyVersion) } ?? nil
    replacement = Call(of: task, in: lane, contents, call.context, sticky, run: self)
    if lane === call.lane { replacement?.place = call.place }
  }

  /// Ends a task's turn. Returns the work of the runs that have ended with it, for the caller to leave.
  func passTurn() -> [WorkEntry] {
    guard let replacement = replacement.take() else { return advance() }
    give(turnTo: replacement)
    return []
  }

  private func placeWaitingTasks(in lane: Lane) {
    for call in unplaced {
      call.redirect(to: lane)
      place(call)
    }
    unplaced = []
  }

  private func place(_ call: Call) {
    call.lane.reservePlace(for: call)
    if steps.add(.task(call)) { proceed() }
  }

  func proceed() {
    for work in advance() { work.leave() }
  }

  /// For the holder of the baton. A loop, because a long line of runs may end at once.
  private func advance() -> [WorkEntry] {
    var (next, ended): (TaskRun?, [WorkEntry]) = (self, [])
    while let run = next, let step = run.steps.next() {
      if case .task(let call) = step {
        give(turnTo: call)
        break
      }
      _ = queue.current.exchange(nil)
      ended.append(run.work)
      next = queue.startNextRun()
    }
    return ended
  }

  private func give(turnTo call: Call) {
    _ = queue.current.exchange(call)
    _ = call.lane.add(call)
  }
}
