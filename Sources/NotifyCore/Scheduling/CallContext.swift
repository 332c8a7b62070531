/// What the queued calls of one post know of it. It holds nothing of the user's.
final class CallContext: Sendable {
  /// Posts of which each was made by a queued call of the one before.
  private final class Series: Sendable {
    let isReported: AtomicFlag = .init(false)
  }

  /// A chain of so many posts is taken for a cycle.
  static var chainThreshold: Int { 1_000 }

  let scheduler: ObjectIdentifier
  let key: TopicKey
  let sender: SenderKey
  /// Zero unless its name is sticky.
  let stickyVersion: Int64
  let priority: Urgency
  let isFromMainActor: Bool
  let isAwaited: Bool
  let trace: PostTrace?
  private let chain: Series?
  private let chainLength: Int

  init(
    _ key: TopicKey,
    from sender: SenderKey,
    stickyVersion: Int64,
    in scheduler: Scheduler,
    priority: Urgency,
    isFromMainActor: Bool,
    isAwaited: Bool,
    trace: PostTrace?
  ) {
    let parent: CallContext? = Call.current?.context
    (self.scheduler, self.key, self.sender) = (ObjectIdentifier(scheduler), key, sender)
    (self.priority, self.isFromMainActor) = (priority, isFromMainActor)
    (self.stickyVersion, self.isAwaited, self.trace) = (stickyVersion, isAwaited, trace)
    chain = parent.map { $0.chain ?? Series() }
    chainLength = (parent?.chainLength ?? 0) + 1
  }

  /// True for the first post that finds its chain too long.
  func claimCycle() -> Bool {
    chainLength >= Self.chainThreshold && chain?.isReported.set(true) == true
  }
}

/// One piece of work as the waits count it: a handler's queued call, or a post's run of a task list.
struct WorkEntry {
  var count: WorkCount
  /// Nil unless a `postAndWait` waits for it.
  var receipt: Receipt?
  /// The async handler's mailbox or the task queue in which it waits for the work before it.
  var turnTaker: ObjectIdentifier?

  /// The work of those who can't go on until it is done.
  var dependents: [WorkCount] {
    (receipt?.blockedWork.filter { $0 !== count && !$0.isFinished } ?? []) + [count]
  }

  func leave() {
    receipt?.leave(turnTaker)
    count.leave()
  }
}
