/// Keeps posts from overtaking the replay of a sticky value to a new observer.
///
/// The gate is shut from before the observer is added until its replay is over. Posts from other
/// threads can't wait for that, so they leave their delivery to the replaying thread.
///
/// Unchecked: `replayingThread` is only compared.
final class ReplayGate: @unchecked Sendable {
  /// Bounds the time and memory that registering takes.
  private static var catchUpLimit: Int64 { 1_024 }

  private let replayingThread: ThreadContext = .current
  private let missed: Inbox<() -> Void> = .init(isBusy: true)
  private let missedCount: AtomicCounter = .init()

  /// Whether a post on this thread must go through `leave`.
  var isShut: Bool { missed.isBusy && replayingThread != .current }

  /// Leaves a post's delivery to the replay. Returns false if the post should make it after all.
  func leave(isSticky: Bool, _ deliver: @escaping () -> Void) -> Bool {
    // Past the limit, a sticky value is left to the replay's last look. Nothing would make up for
    // any other post, so that goes ahead.
    guard missedCount.add(1) <= Self.catchUpLimit else { return isSticky && missed.isBusy }
    return missed.pushIfBusy(deliver)
  }

  /// Delivers the last value, then what was posted meanwhile, and opens the gate.
  ///
  /// The observer was added before this reads the value, and a post stores its value before it
  /// looks for observers. So each value comes one way or the other, and its version shows if both.
  func open(afterReplaying deliverLastValue: () -> Void) {
    deliverLastValue()
    while !missed.becomeIdleIfEmpty() {
      for deliver in missed.takeAll().reversed() { deliver() }
    }
    if missedCount.value > Self.catchUpLimit { deliverLastValue() }
  }
}
