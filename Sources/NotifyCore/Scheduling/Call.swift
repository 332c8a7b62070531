/// One post's queued call of a handler or task, and of the followers that come right behind it in its lane.
///
/// Unchecked: the poster fills it in, and then it belongs to its lane, under that one's lock. Whoever
/// takes it from there has its contents and its work.
final class Call: Link, @unchecked Sendable {
  enum State {
    /// Its lane has yet to decide, or it is a task behind earlier tasks.
    case new
    /// Its mailbox holds it back for a time.
    case timed
    /// Its mailbox holds it back until its handler's previous call has finished.
    case held
    case inLine
    case started
    case dropped
    /// Another call has taken its contents and its work.
    case withdrawn
  }

  /// When a debounced call is due: after its pause, or at its limit if that comes first.
  struct Timing {
    let endOfPause: UInt64
    var limit: UInt64

    var deadline: UInt64 { min(endOfPause, limit) }
  }

  private static var finishedFlag: UInt64 { 1 }
  private static var cancelledFlag: UInt64 { 2 }
  private static var leftLaneFlag: UInt64 { 4 }
  private static var interruptedFlag: UInt64 { 8 }

  let registration: Registration
  let context: CallContext
  var sticky: StickyTicket?
  /// Nil unless its registration has a mailbox.
  let route: Route?
  let run: TaskRun?
  /// A task is counted with its run, and has that one's work only to leave it.
  var work: WorkEntry?
  let lane: Lane
  var followers: ShortList<Registration>?
  var contents: Contents
  /// Other work that ends with it: that of the calls that it has replaced, or of later runs.
  var inheritedWork: [WorkEntry] = []
  /// Whether something has been submitted to the lane's queue that stands for it.
  var hasBlock: Bool = false
  /// Whether it keeps a post's place on the main actor, until the observer's filter can run there.
  var isStandIn: Bool = false
  /// Whether `token.flush()` has sent it ahead. Nothing holds it back for a time then, or replaces it.
  var isHastened: Bool = false
  /// Whether its sticky value has been found the newest, by this mailbox or by that of a pause.
  var hasEnteredBuffer: Bool = false
  /// Whether it is among those that wait in its mailbox, for no time.
  var isInMailbox: Bool = false
  /// Nil unless it is debounced.
  var timing: Timing?
  var tether: Tether?
  /// Nil unless it counts among the newest so many.
  var compartment: Compartment?

  private(set) var state: State = .new
  /// Its post's position among its lane's calls, from 1.
  var place: UInt64 = 0
  /// The place of the first call that it stands in for.
  var firstPlace: UInt64 = 0
  /// Cancels the task in which it runs.
  var canceller: TaskCanceller?
  /// The call inside which it runs on its thread.
  var outer: Call?
  /// Whether its synchronous handler is running.
  var isInHandler: Bool = false

  @inline(__always)
  init(
    of registration: Registration,
    in lane: Lane,
    work: consuming WorkEntry?,
    _ contents: consuming Contents,
    _ context: consuming CallContext,
    _ sticky: StickyTicket?,
    route: consuming Route? = nil,
    run: consuming TaskRun? = nil
  ) {
    self.registration = registration
    self.lane = lane
    self.work = work
    self.contents = contents
    self.context = context
    self.sticky = sticky
    self.route = route
    self.run = run
    super.init()
  }

  var isFinished: Bool { flags & Self.finishedFlag != 0 }

  /// Whether its task has been cancelled for it.
  var isCancelled: Bool { flags & Self.cancelledFlag != 0 }

  /// Whether the followers that are left must go on as a call of their own.
  var isInterrupted: Bool { flags & (Self.cancelledFlag | Self.interruptedFlag) != 0 }

  /// The lane that it holds up for as long as it is on a thread's stack.
  var blockedLane: Lane? { state == .started && flags & Self.leftLaneFlag == 0 ? lane : nil }

  /// Whether finishing it may free an owner or a handler, and so run any `deinit`.
  var mayFreeOnFinishing: Bool {
    tether != nil && (timing != nil || !registration.isActive || registration.isReplaced)
  }

  /// Whether it waits for a time, or for its handler's previous call. It takes its lane's lock.
  var isHeldBack: Bool {
    lane.update(thenResting: false) { _ in state == .timed || state == .held }
  }

  var mailbox: Mailbox? { isStandIn ? nil : route?.mailbox }

  /// An async call needs none just to be skipped.
  var needsTask: Bool { registration.traits.contains(.async) && !isStandIn && !isOnlyToBeSkipped }

  var isOnlyToBeSkipped: Bool {
    registration.hasEnded && followers?.allSatisfy(\.hasEnded) != false
  }

  /// The entry that stands for it in the waits.
  var countedWork: WorkEntry? { run?.work ?? work }

  /// Its own entry, and those of the calls that it has replaced.
  var awaitedWork: [WorkEntry] {
    run.map { [$0.work] } ?? (work.map { [$0] } ?? []) + inheritedWork
  }

  /// Whether it can finish only while the main queue runs.
  var needsMainQueue: Bool { registration.traits.contains(.async) && lane.isMain && !isStandIn }

  func move(to new: State) {
    switch (state, new) {
    case (.new, _), (.timed, .held), (.timed, .dropped), (.held, .inLine), (.held, .dropped),
      (.inLine, .started), (.inLine, .dropped), (.inLine, .withdrawn):
      state = new
    default: assertionFailure("A call went from \(state) to \(new).")
    }
  }

  func markCancelled() { _ = insertFlags(Self.cancelledFlag) }

  func interrupt() { _ = insertFlags(Self.interruptedFlag) }

  /// Notes that its task is no longer on the lane's actor.
  func markLeftLane() { _ = insertFlags(Self.leftLaneFlag) }

  /// The same post's call of another registration, in the same run if it has one.
  func copy(
    for target: Registration,
    in lane: Lane,
    _ contents: Contents,
    _ sticky: StickyTicket?
  ) -> Call {
    Call(of: target, in: lane, work: nil, contents, context, sticky, run: run)
  }

  /// Has those who wait for it wait for `heir`. Posters that have given up must not pile up there, so it looks at
  /// two entries from `position` on, and takes theirs back to end with it.
  func bequeathWork(to heir: Call, lookingAt position: Int) {
    guard let work else { return }
    if heir.inheritedWork.isEmpty {
      swap(&heir.inheritedWork, &inheritedWork)
    } else {
      while let inherited = inheritedWork.popLast() { heir.inheritedWork.append(inherited) }
    }
    for offset in 0..<2 where !heir.inheritedWork.isEmpty {
      let index: Int = (position + offset) % heir.inheritedWork.count
      let entry: WorkEntry = heir.inheritedWork[index]
      guard entry.receipt?.isAwaited == false, entry.count === heir.work?.count else { continue }
      heir.inheritedWork.swapAt(index, heir.inheritedWork.count - 1)
      inheritedWork.append(heir.inheritedWork.removeLast())
    }
    guard work.receipt != nil || work.count !== heir.work?.count, work.count.enter() else { return }
    heir.inheritedWork.append(work)
    self.work = WorkEntry(count: work.count)
  }

  /// Gives the next task its turn. Call it where the call ran, so that no later call gets in between.
  func passTurn() {
    guard let run else { return }
    run.queue.advance(from: run) { ended in
      if work == nil { work = ended } else { inheritedWork.append(ended) }
    }
  }

  /// Lets those go on who wait for it.
  func finish() {
    if tether != nil { releaseTether() }
    let old: UInt64 = insertFlags(Self.finishedFlag)
    assert(old & Self.finishedFlag == 0, "A call finished twice.")
    if needsMainQueue { lane.asyncCount.add(-1) }
    work?.leave()
    if !inheritedWork.isEmpty { leaveInheritedWork() }
  }

  @inline(never)
  private func leaveInheritedWork() { for work in inheritedWork { work.leave() } }

  @inline(never)
  private func releaseTether() {
    let old: Tether? = tether
    tether = nil
    asCurrent { old?.release(afterCall: state == .started) }
  }

  /// All that follows a synchronous call, or the dropping of any.
  func conclude() {
    if state == .dropped {
      traceSkipping(registration)
      releaseContents(after: registration)
    }
    passTurn()
    finish()
  }
}
