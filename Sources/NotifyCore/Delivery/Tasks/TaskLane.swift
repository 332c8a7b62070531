/// The line in which a task list's posts wait for the background.
///
/// Unchecked: as `AsyncLane`.
final class TaskLane: AsyncLane, @unchecked Sendable {
  let key: TopicKey
  /// Runs that are waiting or running. While there are any, later posts wait behind them.
  let unfinishedRuns: AtomicCounter = .init()

  private init(key: TopicKey) {
    self.key = key
    super.init(hasAsyncCalls: true)
  }

  /// The lane of `key`, which is the same for as long as anyone holds it.
  static func of(_ key: TopicKey, in scheduler: Scheduler) -> TaskLane {
    scheduler.lanes.lane(for: .tasks(key)) { TaskLane(key: key) }
  }
}
