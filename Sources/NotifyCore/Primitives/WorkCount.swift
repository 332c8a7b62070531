/// Counts unfinished work, and tells when it is closed and all of it is done.
///
/// Unchecked: `close` writes `onFinish` before it gives up its own count, and only whoever brings the
/// count to zero reads it.
class WorkCount: FlaggedObject, @unchecked Sendable {
  private static var closedFlag: UInt64 { 1 }
  /// The count is kept above the flag. It is one more than the unfinished work, until it is closed.
  private static var one: UInt64 { 2 }

  /// Its tracker, and its position among that one's counts.
  final let origin: WorkTracker.Position?
  private final var onFinish: (@Sendable () -> Void)?

  init(at origin: WorkTracker.Position? = nil) {
    self.origin = origin
    super.init(flags: Self.one)
  }

  final var isFinished: Bool { remaining == 0 }

  /// Whether someone is waiting for it.
  final var isClosed: Bool { flags & Self.closedFlag != 0 }

  /// Whether an open count has no work.
  final var isIdle: Bool { remaining == 1 }

  /// The unfinished work of a closed count.
  final var remaining: Int { Int(clamping: flags / Self.one) }

  /// Adds a piece of work, which must `leave`. False if the count has finished.
  final func enter() -> Bool { addUnlessBelow(Self.one) }

  final func leave() { end(with: 0 &- Self.one) }

  /// Call it once.
  final func close(onFinish: @escaping @Sendable () -> Void) {
    self.onFinish = onFinish
    end(with: Self.closedFlag &- Self.one)
  }

  private final func end(with change: UInt64) {
    guard word.add(change) < 2 * Self.one else { return _fixLifetime(self) }
    let action: (@Sendable () -> Void)? = onFinish
    onFinish = nil
    action?()
  }
}
