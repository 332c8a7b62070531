/// Asynchronous jobs that run in the background, one at a time: a task list's deferred posts.
package struct JobQueue: Sendable {
  /// Marks the tasks that a job is waiting for, so that `flush` doesn't wait for itself.
  private final class RunningJob: Sendable {
    let center: ObjectIdentifier
    let key: TopicKey
    let hasFinished: AtomicFlag = .init(false)

    init(center: NotifyCenter, key: TopicKey) {
      self.center = ObjectIdentifier(center)
      self.key = key
    }
  }

  private typealias Job = @Sendable () async -> Void

  private static let runningJob: TaskLocal<RunningJob?> = .init(wrappedValue: nil)

  private let lane: Lane<Job>
  package let key: TopicKey

  /// The queue of `key`, which is the same for as long as anyone holds it or it has jobs.
  package init(for key: TopicKey, in center: NotifyCenter) {
    lane = center.registry.lane(.jobs(key))
    self.key = key
  }

  /// Whether a job is waiting or running.
  package var isBusy: Bool { lane.unfinishedCount.value > 0 }

  package func enqueue(in center: NotifyCenter, _ job: @escaping @Sendable () async -> Void) {
    lane.unfinishedCount.add(1)
    let isFirst: Bool = lane.add { [key] in
      let running: RunningJob = .init(center: center, key: key)
      await Self.runningJob.withValue(running) { await job() }
      running.hasFinished.set(true)
    }
    if isFirst { Task.detached { await consume() } }
  }

  /// The topic whose job in `center` the current task is part of, if any.
  static func topicOfCurrentJob(in center: NotifyCenter) -> TopicKey? {
    guard let job = runningJob.get(), job.center == ObjectIdentifier(center), !job.hasFinished.value
    else { return nil }
    return job.key
  }

  private func consume() async {
    repeat {
      lane.startBatch()
      while let job = lane.next() {
        await job()
        lane.unfinishedCount.add(-1)
      }
    } while !lane.finishIfEmpty()
  }
}
