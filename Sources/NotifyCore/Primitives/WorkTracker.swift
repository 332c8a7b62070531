/// Tells when all the work that has begun so far is done, whatever begins later.
final class WorkTracker: Sendable {
  /// The work since the last wait. Each count finishes only after the one before it.
  private let current: AtomicReference<WorkCount> = .init()

  init() { _ = current.exchange(WorkCount()) }

  var isIdle: Bool { current.load()?.isIdle ?? true }

  /// Counts one more piece of work, which must leave the count that this returns.
  func enter() -> WorkCount {
    while true {
      if let count = current.load(), count.enter() { return count }
    }
  }

  /// Calls `onFinish` when the work that has been counted so far is done, and returns its count.
  @discardableResult
  func afterCurrentWork(_ onFinish: @escaping @Sendable () -> Void) -> WorkCount? {
    let next: WorkCount = .init()
    _ = next.enter()
    let closing: WorkCount? = current.exchange(next)
    closing?.close(thenLeaving: next, onFinish: onFinish)
    return closing
  }
}
