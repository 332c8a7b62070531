import Foundation

/// Turns the main run loop for a caller that blocks the main thread, so that the main queue runs.
///
/// It can't from inside one of that queue's own blocks, and only trying tells.
struct MainRunLoop {
  private static var attempts: Int { 10 }

  private let hasRunQueue: Locked<Bool> = .init(false)
  private var failedCount: Int

  /// A task on the main actor is inside such a block.
  init() { failedCount = ThreadContext.current.isMainThread && !isInTask ? 0 : Self.attempts }

  var canTurn: Bool { failedCount < Self.attempts }

  /// Returns within about a millisecond, unless what it runs takes longer.
  mutating func turn() {
    if failedCount == 0, !hasRunQueue.withLock({ $0 }) {
      DispatchQueue.main.async { [hasRunQueue] in hasRunQueue.withLock { $0 = true } }
    }
    _ = RunLoop.main.run(mode: .default, before: Date(timeIntervalSinceNow: 0.001))
    if !hasRunQueue.withLock({ $0 }) { failedCount += 1 }
  }
}
