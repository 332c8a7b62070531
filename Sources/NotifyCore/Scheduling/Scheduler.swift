import Foundation

/// A center's lanes, and its count of the work that waits in them.
final class Scheduler: Sendable {
  private final class Propagated: Sendable {
    let locals: [any TaskLocalValue]

    init(_ locals: [any TaskLocalValue]) { self.locals = locals }
  }

  /// A chain of so many posts is taken for a cycle.
  private static var chainThreshold: Int { 1_000 }

  let mainLane: MainLane = .init()
  let lanes: LaneDirectory = .init()
  let debouncers: Debouncer.Group
  let housekeepingLane: LazyReference<QueueLane> = .init()
  /// Whether housekeeping that was sent to the main actor is overdue.
  let isMainActorStalled: AtomicFlag = .init(false)
  /// The work since the last flush. Each count finishes only after the one before it.
  private let work: AtomicReference<WorkCount> = .init()
  private let propagated: AtomicReference<Propagated> = .init()
  private let propagationLock: Locked<Void> = .init(())

  init(clock: any AlarmClock = SystemClock()) {
    debouncers = Debouncer.Group(clock: clock)
    _ = work.exchange(WorkCount())
  }

  /// Whether no work is unfinished.
  var isIdle: Bool { work.load()?.isIdle ?? true }

  /// The propagated task-locals, with the caller's values.
  var currentTaskLocals: [any TaskLocalValue] {
    propagated.isEmpty ? [] : propagated.load()?.locals.map(\.current) ?? []
  }

  /// The lane for synchronous calls at `destination`. Nil where calls never wait in line.
  func lane(for destination: Destination, owner: AnyObject?) -> Lane? {
    switch destination.kind {
    case .postingThread, .awaitedQueue: nil
    case .mainActor: mainLane
    case .dispatchQueue(let queue) where MainQueue.isSame(as: queue): mainLane
    case .operationQueue(let queue) where queue === OperationQueue.main: mainLane
    case .actor(let actor): lane(for: actor)
    case .owningActor:
      owner.map(lane)
    case .dispatchQueue(let queue): lanes.lane(for: .init(queue)) { QueueLane(.dispatch(queue)) }
    case .operationQueue(let queue):
      lanes.lane(for: .queue(ObjectIdentifier(queue))) { QueueLane(.operations(queue)) }
    case .background(let qos): QueueLane(qos: qos)
    }
  }

  private func lane(for actor: AnyObject) -> Lane {
    lanes.lane(for: .actor(ObjectIdentifier(actor))) { AsyncLane(hasAsyncCalls: false) }
  }

  /// Counts one more piece of work, which must leave the count that this returns.
  func enterWork() -> WorkCount {
    while true {
      if let count = work.load(), count.enter() { return count }
    }
  }

  /// Calls `onFinish` when the work that has been counted so far is done, and returns its count.
  @discardableResult
  func afterCurrentWork(_ onFinish: @escaping @Sendable () -> Void) -> WorkCount? {
    let next: WorkCount = .init()
    _ = next.enter()
    let current: WorkCount? = work.exchange(next)
    current?.close(thenLeaving: next, onFinish: onFinish)
    debouncers.releaseAll()
    return current
  }

  func propagate(_ local: any TaskLocalValue) {
    _ = propagationLock.withLock { _ in
      let others: [any TaskLocalValue] =
        propagated.load()?.locals.filter { $0.id != local.id } ?? []
      return propagated.exchange(Propagated(others + [local]))
    }
  }

  /// The context of a call that `post` is about to queue for the observer at `location`.
  func makeContext(
    for post: borrowing Post,
    in lane: Lane,
    at location: SourceLocation
  ) -> CallContext {
    var context: CallContext = makeSlotContext(for: post, in: lane)
    if !propagated.isEmpty { context.taskLocals = currentTaskLocals }
    if post.options.receipt != nil { context.receipt = join(post, in: lane, at: location) }
    context.chainLength = 1
    guard let parent = WaitingCall.current else { return context }
    context.chainLength += parent.context.chainLength
    context.chain = parent.context.chain ?? CallContext.Chain()
    if context.chainLength >= Self.chainThreshold, context.chain?.isReported.set(true) == true {
      post.reporter.report(
        .postCycle,
        post.key,
        """
        \(Self.chainThreshold) posts in a row were each made by a waiting call of the one before, \
        now for the observer at \(location). They are still delivered. Look for a handler that \
        posts what it observes, directly or through other topics.
        """
      )
    }
    return context
  }

  /// The context of a call that only holds a place in `lane` for another.
  @inline(__always)
  func makeSlotContext(for post: borrowing Post, in lane: Lane) -> CallContext {
    CallContext(
      scheduler: ObjectIdentifier(self),
      work: enterWork(),
      key: post.key,
      lane: ObjectIdentifier(lane),
      priority: lane.runsTasks
        ? post.options.priority ?? .current : .medium
    )
  }

  /// Queues a call of `post`, and reports the backlog that it may make.
  func enqueue(
    _ call: WaitingCall,
    in lane: Lane,
    for post: borrowing Post,
    at location: SourceLocation
  ) {
    let isNewBacklog: Bool = lane.claimBacklog()
    lane.enqueue(call)
    guard isNewBacklog else { return }
    post.reporter.report(
      .backlog,
      post.key,
      """
      \(Lane.backlogThreshold) calls are waiting in the line of the observer at \(location). Look \
      for a stalled actor, queue or task. To bound the line, observe with .latest or \
      .buffered(newest:), or post with postAndWait.
      """
    )
  }

  /// The post's receipt, entered, unless waiting for `lane` could never end.
  private func join(_ post: borrowing Post, in lane: Lane, at location: SourceLocation) -> Receipt?
  {
    guard let receipt = post.options.receipt else { return nil }
    if receipt.enter(ObjectIdentifier(lane)) { return receipt }
    post.reporter.report(
      .invalidArgument,
      post.key,
      """
      postAndWait won't wait for the observer at \(location), whose call can start only after the \
      caller has returned. It is still delivered. Use post here.
      """
    )
    return nil
  }
}
