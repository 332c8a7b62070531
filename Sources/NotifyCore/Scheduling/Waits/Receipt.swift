/// What becomes of one post's calls, for a poster that waits for them.
///
/// As an inbox it has the failures, and is idle once the poster has stopped waiting. Its flags count the
/// calls that were made.
///
/// Unchecked: `caller` is set once.
final class Receipt: Inbox<Box<Receipt.Failure>>, @unchecked Sendable {
  struct Failure {
    let error: any Error
    let report: @Sendable () -> Void
  }

  let work: WorkCount = .init()
  /// The counts of the calls that can't finish until the poster goes on.
  let blockedWork: [WorkCount]
  /// The turn-taker whose running call the poster is.
  private let waiter: ObjectIdentifier?
  private weak var caller: Call?

  /// `caller` is the async call that the poster is part of.
  init(caller: Call?) {
    self.caller = caller
    waiter = caller?.countedWork?.turnTaker
    // Whoever waits for the caller's own call is blocked by this wait too.
    blockedWork = caller?.awaitedWork.flatMap(\.dependents) ?? []
    super.init(isBusy: true)
  }

  /// Nil once the wait is over, or the poster's call has returned, as it may if the poster is a `Task` that
  /// it started.
  var waitingCall: Call? { isAwaited && caller?.isFinished == false ? caller : nil }

  var isAwaited: Bool { isBusy }

  var holdsUpWaiter: Bool { waitingCall != nil }

  /// Counts one piece of work. False if it could start only after the poster has gone on.
  func enter(_ turnTaker: ObjectIdentifier?) -> Bool {
    if let waiter, let turnTaker, holdsUpWaiter,
      !WaitGraph.shared.add(waiter, waitingFor: turnTaker, self)
    {
      return false
    }
    return work.enter()
  }

  func leave(_ turnTaker: ObjectIdentifier?) {
    if let waiter, let turnTaker { WaitGraph.shared.remove(waiter, waitingFor: turnTaker, self) }
    work.leave()
  }

  var handledCount: Int { Int(clamping: flags) }

  func noteHandled() { addToFlags(1) }

  /// Stops collecting failures, and returns them. A poster that gave up has them reported instead.
  func takeErrors(isAbandoned: Bool) -> [any Error] {
    if let waiter, isAbandoned { WaitGraph.shared.remove(waiter, waitingFor: nil, self) }
    var taken: [Failure] = []
    while !becomeIdleIfEmpty() { takeAll().takeEach { taken.append($0.value) } }
    if isAbandoned { for failure in taken { failure.report() } }
    return taken.map(\.error)
  }

  /// Gives an error to the posters that are waiting. It calls `report` once if none is, or one gives up.
  static func fail(
    _ receipts: [Receipt],
    with error: any Error,
    report: @escaping @Sendable () -> Void
  ) {
    guard !receipts.isEmpty else { return report() }
    let isReported: AtomicFlag = .init(false)
    let failure: Failure = .init(error: error) { if isReported.set(true) { report() } }
    if receipts.count(where: { $0.pushIfBusy(Box(failure)) }) == 0 { report() }
  }
}
