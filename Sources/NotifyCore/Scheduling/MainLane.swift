import Dispatch

/// Whose main-actor calls keep their order when a main-actor post overtakes the main queue.
enum Recipient: Hashable, Sendable {
  case owner(ObjectIdentifier)
  /// The handlers that one source file added with no owner.
  case file(String)
}

/// A center's calls for the main actor.
///
/// Each has a block on the main queue, which a post's consecutive calls share. When a main-actor post
/// finds some waiting, they are also filed by recipient, so that it can run one recipient's early.
///
/// Unchecked: `backlog` is used on the main actor alone.
final class MainLane: Lane, @unchecked Sendable {
  private struct Backlog {
    /// In order. Those that a post has run early stay until their turn comes.
    private var calls: Deque<WaitingCall> = .init()
    /// Calls are numbered from 1. These are the last that left `calls`, and the last that was filed.
    private var (takenCount, filedCount): (UInt64, UInt64) = (0, 0)
    private var mailboxes: [Recipient: Deque<UInt64>] = [:]
    /// The calls that are on the stack.
    var running: [WaitingCall] = []

    /// Returns the number of the last call.
    mutating func receive(from inbox: borrowing Inbox<WaitingCall>) -> UInt64 {
      calls.append(from: inbox)
      return takenCount + UInt64(calls.count)
    }

    /// Starts the first call that has yet to run, unless it is beyond `horizon` or `last`.
    mutating func startNext(through horizon: UInt64, and last: WaitingCall? = nil) -> WaitingCall? {
      while takenCount < horizon, last?.isTaken != true, let call = takeFirst() {
        guard !call.isDue else { continue }
        if takenCount <= filedCount, let recipient = call.recipient { removeFirst(of: recipient) }
        return start(call)
      }
      return nil
    }

    /// Forgets the calls at the front that a post has run early.
    mutating func dropStarted() {
      while calls.first?.isDue == true { _ = takeFirst() }
    }

    /// Whether `recipient` has a waiting call, and is not inside one.
    mutating func hasCall(for recipient: Recipient, through horizon: UInt64) -> Bool {
      filedCount = max(filedCount, takenCount)
      while filedCount < horizon {
        filedCount += 1
        if let recipient = self[filedCount]?.recipient {
          mailboxes[recipient, default: Deque()].append(filedCount)
        }
      }
      return mailboxes[recipient]?.first.map { $0 <= horizon } == true
        && !running.contains { $0.recipient == recipient }
    }

    mutating func startNext(for recipient: Recipient, through horizon: UInt64) -> WaitingCall? {
      guard let number = mailboxes[recipient]?.first, number <= horizon, let call = self[number]
      else { return nil }
      removeFirst(of: recipient)
      return start(call)
    }

    private subscript(number: UInt64) -> WaitingCall? { calls[Int(number - takenCount - 1)] }

    private mutating func takeFirst() -> WaitingCall? {
      guard let call = calls.popFirst() else { return nil }
      takenCount += 1
      _ = call.markTaken()
      return call
    }

    private mutating func start(_ call: WaitingCall) -> WaitingCall {
      _ = call.markDue()
      running.append(call)
      return call
    }

    private mutating func removeFirst(of recipient: Recipient) {
      _ = mailboxes[recipient]?.popFirst()
      if mailboxes[recipient]?.isEmpty == true { mailboxes.removeAndShrink(recipient) }
    }
  }

  /// Past this depth, a waiting call's own posts might be taken for a cycle.
  private static var maximumCatchUpDepth: Int { 32 }

  /// Kept, because on Linux each mention makes a new object.
  private let queue: DispatchQueue = .main
  private let inbox: Inbox<WaitingCall> = .init()
  private var backlog: Backlog = .init()

  override func schedule(_ call: WaitingCall) {
    _ = inbox.push(call)
    submit(call)
  }

  /// Queues `call` and leaves its block to `submitSharedBlock`, unless `post` may yet run the user's
  /// code, if only to report something. Returns whether it did.
  @inline(__always)
  func enqueueSharingBlock(_ call: WaitingCall, of post: inout Post) -> Bool {
    guard !post.isOnMainActor, post.options.receipt == nil, call.context.chain == nil, !isAtBacklog
    else { return false }
    noteArrival(of: call)
    _ = inbox.push(call)
    post.unsubmittedCall = call
    return true
  }

  /// Call it before `post` runs the user's code, whose own blocks must come later, and at its end.
  @inline(never)
  func submitSharedBlock(of post: inout Post) {
    if let call = post.unsubmittedCall.take() as? WaitingCall { submit(call) }
  }

  private func submit(_ call: WaitingCall) { queue.async { self.run(through: call) } }

  /// Runs the calls that were waiting for `recipient` when `post` first asked. Returns false if
  /// they can't run now, so that the post's own call must wait behind them.
  @inline(__always)
  func catchUp(for recipient: @autoclosure () -> Recipient?, post: inout Post) -> Bool {
    // Fixed once for each post: calls that are queued while it runs come after all of its own.
    if post.mainLaneHorizon == nil { post.mainLaneHorizon = waitingCount == 0 ? 0 : receive() }
    guard let horizon = post.mainLaneHorizon, horizon > 0, let recipient = recipient() else {
      return true
    }
    return catchUp(for: recipient, through: horizon)
  }

  /// Runs every call that is waiting now, in order, for as long as `shouldGoOn` holds.
  func runWaitingCalls(while shouldGoOn: () -> Bool) {
    let horizon: UInt64 = receive()
    while shouldGoOn(), let call = backlog.startNext(through: horizon) { finish(call) }
  }

  /// Runs `call`, after any earlier ones: those that share its block, and those that another thread
  /// has yet to submit. They run even if a post has run `call` early.
  private func run(through call: WaitingCall) {
    let horizon: UInt64 = receive()
    while let next = backlog.startNext(through: horizon, and: call) { finish(next) }
    backlog.dropStarted()
  }

  @inline(never)
  private func catchUp(for recipient: Recipient, through horizon: UInt64) -> Bool {
    // A post from inside one of the recipient's waiting calls nests at once.
    guard backlog.hasCall(for: recipient, through: horizon) else { return true }
    let counters: ThreadContext.Counters = ThreadContext.current.counters
    guard counters.depth <= Self.maximumCatchUpDepth, !counters.hasOverflowed else { return false }
    while let call = backlog.startNext(for: recipient, through: horizon) { finish(call) }
    return true
  }

  @inline(never)
  private func receive() -> UInt64 { backlog.receive(from: inbox) }

  private func finish(_ call: WaitingCall) {
    call.run(in: self)
    backlog.running.removeLast()
  }
}
