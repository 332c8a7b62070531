/// Counts unfinished work, and tells when it is closed and all of it is done.
///
/// Unchecked: `close` writes the variables before it gives up its own count, and only whoever
/// brings the count to zero reads them.
final class WorkCount: @unchecked Sendable {
  /// One more than the unfinished work, until it is closed.
  private let count: AtomicCounter = .init(1)
  private let closed: AtomicFlag = .init(false)
  private var onFinish: (@Sendable () -> Void)?
  private var successor: WorkCount?

  var isFinished: Bool { count.value == 0 }

  /// Whether someone is waiting for it.
  var isClosed: Bool { closed.value }

  /// Whether an open count has no work.
  var isIdle: Bool { count.value == 1 }

  /// Adds a piece of work, which must `leave`. False if the count has finished.
  func enter() -> Bool { count.update { $0 > 0 ? $0 + 1 : nil } }

  func leave() {
    // A loop, because a long line of counts may finish at once.
    var next: WorkCount? = self
    while let work = next, work.count.add(-1) == 0 {
      work.onFinish.take()?()
      next = work.successor.take()
    }
  }

  /// Call it once. On finishing, the count calls `onFinish` and leaves `successor`.
  func close(thenLeaving successor: WorkCount? = nil, onFinish: @escaping @Sendable () -> Void) {
    (self.onFinish, self.successor) = (onFinish, successor)
    closed.set(true)
    leave()
  }
}
