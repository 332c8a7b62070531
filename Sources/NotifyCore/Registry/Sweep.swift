/// Finds orphans by sampling: a few checks for each use of the center, and more for each orphan
/// found. So the cost is amortized constant, and a mass of orphans goes in one run.
final class Sweep: Sendable {
  private static var checksPerRun: Int { 2 }
  private static var checksPerOrphan: Int { 8 }

  /// One run at a time: ending an orphan runs `deinit`s, which may use the center in turn.
  private let isRunning: AtomicFlag = .init(false)

  func run(nextCandidate: () -> Registration?) {
    guard isRunning.set(true) else { return }
    var checks: Int = Self.checksPerRun
    while checks > 0, let candidate = nextCandidate() {
      checks -= 1
      if candidate.state.isActive, candidate.isOrphaned {
        candidate.expire()
        checks += Self.checksPerOrphan
      }
    }
    isRunning.set(false)
  }
}
