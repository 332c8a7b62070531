import Foundation
import NotifyCore

/// An actor with a thread of its own, so that a test can hold it up without starving the others.
package actor Worker {
  private let executor: QueueExecutor
  package nonisolated let log: Log<Int> = .init()
  private let probe: Probe

  package init(_ probe: Probe = Probe(), on queue: DispatchQueue = .init(label: "worker")) {
    (self.probe, executor) = (probe, QueueExecutor(queue))
  }

  package nonisolated var unownedExecutor: UnownedSerialExecutor {
    executor.asUnownedSerialExecutor()
  }

  package nonisolated var queue: DispatchQueue { executor.queue }

  package nonisolated var isCurrent: Bool { DispatchQueue.getSpecific(key: executor.key) != nil }
}

private final class QueueExecutor: SerialExecutor {
  let queue: DispatchQueue
  let key: DispatchSpecificKey<Bool> = .init()

  init(_ queue: DispatchQueue) {
    self.queue = queue
    queue.setSpecific(key: key, value: true)
  }

  func enqueue(_ job: UnownedJob) {
    queue.async { job.runSynchronously(on: self.asUnownedSerialExecutor()) }
  }

  func asUnownedSerialExecutor() -> UnownedSerialExecutor { UnownedSerialExecutor(ordinary: self) }
}

private let mainQueueKey: DispatchSpecificKey<Bool> = {
  let key: DispatchSpecificKey<Bool> = .init()
  DispatchQueue.main.setSpecific(key: key, value: true)
  return key
}()

package var isOnMainActor: Bool { DispatchQueue.getSpecific(key: mainQueueKey) != nil }

extension Probe {
  /// Logs whether it was freed on the main actor.
  package convenience init(reportingPlaceTo log: Log<String>) {
    self.init { _ in log.add(isOnMainActor ? "main" : "elsewhere") }
  }
}

/// Returns when the blocks that are on the main queue now have run.
package func drainMainQueue() async {
  await withCheckedContinuation { waiter in DispatchQueue.main.async { waiter.resume() } }
}

extension Log where Value == NotifyCenter.Diagnostic {
  package var kinds: [NotifyCenter.Diagnostic.Kind] { values.map(\.kind) }
}
