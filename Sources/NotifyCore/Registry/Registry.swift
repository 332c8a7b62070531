/// A center's observations: a table that posts read without a lock, and a ledger for writers.
///
/// It is apart from the center so that tokens and observations don't keep the center alive.
final class Registry: Sendable {
  /// A change that someone wants but must not wait for.
  enum Chore {
    case unlink(Registration)
    case forgetLane(LaneKey)
  }

  let names: ConcurrentTable = .init()
  /// Spares posts the look-up of `.all`.
  let hasWildcards: AtomicFlag = .init(false)
  let hasMortals: AtomicFlag = .init(false)
  private let chores: Inbox<Chore> = .init()
  private let ledger: Locked<Ledger> = .init(Ledger())
  private let sweep: Sweep = .init()

  /// Changes the ledger, then tidies up.
  func write<Result>(_ body: (inout Ledger, inout AfterUnlock) -> Result) -> Result {
    let result: Result = withLedger(body)
    sweepOrphans()
    return result
  }

  /// Holds the lock for `body`, without the sweep that follows a change.
  func withLedger<Result>(_ body: (inout Ledger, inout AfterUnlock) -> Result) -> Result {
    var aftermath: AfterUnlock = .init()
    let result: Result = ledger.withLock { body(&$0, &aftermath) }
    aftermath.perform()
    doChores()
    return result
  }

  func addChore(_ chore: Chore) { _ = chores.push(chore) }

  /// Does the chores if the lock is free. If it isn't, its holder does them after unlocking.
  @inline(__always)
  func doChores() {
    if !chores.isEmpty { doWaitingChores() }
  }

  /// Looks for observations whose owner or sender is gone. Never waits.
  func sweepOrphans() {
    guard hasMortals.value else { return }
    sweep.run {
      defer { doChores() }
      return ledger.withLockIfFree { $0.roster.nextMortal() } ?? nil
    }
    doChores()
  }

  @inline(never)
  private func doWaitingChores() {
    while !chores.isEmpty {
      var aftermath: AfterUnlock = .init()
      let done: [Chore]? = ledger.withLockIfFree { ledger in
        let waiting: [Chore] = chores.takeAll()
        for chore in waiting {
          switch chore {
          case .unlink(let observation): ledger.remove(observation, aftermath: &aftermath)
          case .forgetLane(let key): ledger.lanes.forgetIfGone(key)
          }
        }
        return waiting
      }
      guard let done else { return }
      withExtendedLifetime(done) { aftermath.perform() }
    }
  }
}
