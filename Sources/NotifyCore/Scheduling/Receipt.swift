/// What becomes of one post's calls, for a poster that waits for them.
final class Receipt: Sendable {
  private struct Failure {
    let error: any Error
    let report: @Sendable () -> Void
  }

  let work: WorkCount = .init()
  /// The counts of the calls that can't finish until the poster goes on.
  let blockedWork: [WorkCount]
  /// The turn-taker whose running call the poster is.
  private let waiter: ObjectIdentifier?
  private let isWaiterRunning: @Sendable () -> Bool
  private let handled: AtomicCounter = .init()
  /// Idle once the poster has stopped waiting.
  private let failures: Inbox<Failure> = .init(isBusy: true)

  init(
    waiter: ObjectIdentifier?,
    blockedWork: [WorkCount],
    isWaiterRunning: @escaping @Sendable () -> Bool
  ) {
    self.isWaiterRunning = isWaiterRunning
    self.waiter = waiter
    self.blockedWork = blockedWork
  }

  /// False once the poster's call has returned, as it may if the poster is a `Task` that it started.
  var holdsUpWaiter: Bool { isWaiterRunning() }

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

  var handledCount: Int { Int(clamping: handled.value) }

  func noteHandled() { handled.add(1) }

  /// Stops collecting failures, and returns them. A poster that gave up has them reported instead.
  func takeErrors(isAbandoned: Bool) -> [any Error] {
    if let waiter, isAbandoned { WaitGraph.shared.remove(waiter, waitingFor: nil, self) }
    var taken: [Failure] = []
    while !failures.becomeIdleIfEmpty() { taken += failures.takeAll().reversed() }
    if isAbandoned { for failure in taken { failure.report() } }
    return taken.map(\.error)
  }

  /// Gives an error to the poster if one is waiting, and otherwise calls `report`.
  static func fail(
    _ receipt: Receipt?,
    with error: any Error,
    report: @escaping @Sendable () -> Void
  ) {
    if receipt?.failures.pushIfBusy(Failure(error: error, report: report)) != true { report() }
  }
}
