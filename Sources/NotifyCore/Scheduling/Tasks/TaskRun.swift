/// The tasks of one post that could not run before it returned.
///
/// Each is a call like a handler's, and takes its post's place in its own lane at once. It joins the line
/// there when the task before it has finished.
///
/// As a baton it has its tasks. The queue holds that until it is this run's turn.
///
/// Unchecked: `unplaced` is the poster's, and the other variables belong to the task whose turn it is.
final class TaskRun: Baton<Call>, @unchecked Sendable {
  enum Step {
    case call(Call)
    /// The baton has been put down, for the poster to take up.
    case waitForPost
    case end
  }

  private static var sealedFlag: UInt64 { 1 }

  let work: WorkEntry
  let queue: TaskQueue
  private let cancellationCount: Int64
  /// Synchronous nonisolated tasks. Ahead of one on the main actor they run there too, so that it keeps
  /// its priority among the observers.
  private var unplaced: [Call] = []
  // These two come before its next step.
  private var replacement: Call?
  private var rest: Call?
  private var hasFailed: Bool = false

  init(in queue: TaskQueue, _ work: WorkEntry) {
    (self.queue, self.work, cancellationCount) = (queue, work, queue.cancellationCount.value)
    super.init(isBusy: true)
  }

  var isCancelled: Bool { queue.cancellationCount.value != cancellationCount }

  var isStopped: Bool { hasFailed || isCancelled }

  /// Whether it has had its turn, and all its tasks so far have finished.
  var waitsForItsPost: Bool { !isBusy }

  private var isSealed: Bool { flags & Self.sealedFlag != 0 }

  /// Takes its turn in the queue, before any later post can. Returns whether that made a backlog.
  func begin(on thread: ThreadContext) -> Bool {
    let isNewBacklog: Bool = queue.backlog.add()
    thread.beginTurn(self)
    if queue.runs.push(self) { queue.proceed(with: nil) }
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
    _ = insertFlags(Self.sealedFlag)
    if !isBusy, becomeBusy() { queue.proceed(with: self) }
  }

  /// Lets every task that the post has reached so far run. Only the poster may call it.
  func placeWaitingTasks() { placeWaitingTasks(in: queue.lane) }

  /// Has the later tasks skipped.
  func stop() { hasFailed = true }

  /// If a skipped task has a newer version, gives that the same turn.
  func repeatIfReplaced(_ skipped: Registration, of call: Call, _ contents: Call.Contents) {
    let payload: any Sendable = contents.payload
    // A call has the post's event only if its payload doesn't say it all.
    let event: NotifyEvent =
      contents.extras?.value.event?.value ?? payload as? NotifyEvent
      ?? NotifyEvent(call.context.key, payload: payload, sender: nil)
    guard let center = contents.center,
      let (task, payload) = skipped.successor(taking: payload, or: event, reporter: center),
      let lane = task.task?.lane
    else { return }
    var extras: Call.Contents.Extras = contents.extras?.value ?? .init()
    extras.event = Box(event)
    let sticky: StickyTicket? =
      task.whileInUse { task.extras?.stickyOrder?.ticket(for: call.context.stickyVersion) } ?? nil
    replacement = call.copy(
      for: task,
      in: lane,
      .init(payload: payload, center: center, extras: Box(extras)),
      sticky
    )
    if lane === call.lane { replacement?.place = call.place }
    call.interrupt()
  }

  /// Has the followers of the task whose turn it is go on as a call of their own.
  func resume(with followers: Call) { rest = followers }

  /// For the holder of the baton, who keeps it at the end, so that only one finds that.
  @inline(__always)
  func nextStep() -> Step {
    if replacement != nil || rest != nil, let call = replacement.take() ?? rest.take() {
      return .call(call)
    }
    while true {
      let isComplete: Bool = isSealed
      if let call = isComplete ? takeFirst() : next() { return .call(call) }
      if isComplete { return .end }
      // The poster may have sealed it before the baton was put down.
      guard isSealed, becomeBusy() else { return .waitForPost }
    }
  }

  @inline(__always)
  private func placeWaitingTasks(in lane: Lane) {
    guard !unplaced.isEmpty else { return }
    for call in unplaced {
      place(
        lane === call.lane
          ? call : call.copy(for: call.registration, in: lane, call.takeContents(), call.sticky)
      )
    }
    unplaced = []
  }

  private func place(_ call: Call) {
    call.lane.reservePlace(for: call)
    if push(call) { queue.proceed(with: self) }
  }
}
