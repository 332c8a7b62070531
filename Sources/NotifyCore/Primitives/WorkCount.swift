/// Counts unfinished work, and tells when it is closed and all of it is done.
///
/// Unchecked: `close` writes `onFinish` before it gives up its own count, and only whoever brings the
/// count to zero reads it.
final class WorkCount: @unchecked Sendable {
  /// Its tracker, and its position among that one's counts.
  let origin: WorkTracker.Position?
  /// One more than the unfinished work, until it is closed.
  private let count: AtomicCounter = .init(1)
  private let closed: AtomicFlag = .init(false)
  private var onFinish: (@Sendable () -> Void)?

  init(at origin: WorkTracker.Position? = nil) { self.origin = origin }

  var isFinished: Bool { count.value == 0 }

  /// Whether someone is waiting for it.
  var isClosed: Bool { closed.value }

  /// Whether an open count has no work.
  var isIdle: Bool { count.value == 1 }

  /// The unfinished work of a closed count.
  var remaining: Int { Int(clamping: count.value) }

  /// Adds a piece of work, which must `leave`. False if the count has finished.
  func enter() -> Bool { count.update { $0 > 0 ? $0 + 1 : nil } }

  func leave() {
    if count.add(-1) == 0 { onFinish.take()?() }
  }

  /// Call it once.
  func close(onFinish: @escaping @Sendable () -> Void) {
    self.onFinish = onFinish
    closed.set(true)
    leave()
  }
}
