import Foundation

/// The calls for one dispatch queue or operation queue.
///
/// Each call has a block of its own, so it keeps its place among the poster's other blocks. On a
/// concurrent queue, a block that finds a call running leaves its own to that runner.
///
/// Unchecked: `taken` belongs to the runner, of which `dueCount` admits one at a time.
final class QueueLane: Lane, @unchecked Sendable {
  enum Queue {
    case dispatch(DispatchQueue)
    case operations(OperationQueue)
  }

  private let queue: Queue
  private let inbox: Inbox<WaitingCall> = .init()
  private var taken: Deque<WaitingCall> = .init()
  /// The calls whose block has started, and that have not run.
  private let dueCount: AtomicCounter = .init()

  init(_ queue: Queue) { self.queue = queue }

  /// A lane of its own on the global pool.
  convenience init(qos: DispatchQoS.QoSClass) {
    self.init(.dispatch(.global(qos: qos)))
  }

  override func schedule(_ call: WaitingCall) {
    _ = inbox.push(call)
    submit(call)
  }

  private func submit(_ call: WaitingCall) {
    switch queue {
    case .dispatch(let queue):
      queue.async { self.run(through: call) }
    case .operations(let queue):
      let operation: BlockOperation = .init { self.run(through: call) }
      // This also runs after `cancelAllOperations`, which so drops no call.
      operation.completionBlock = { if !call.isDue { self.submit(call) } }
      queue.addOperation(operation)
    }
  }

  /// Runs `call`, after any that another thread added first and has yet to submit.
  private func run(through call: WaitingCall) {
    guard call.markDue(), dueCount.add(1) == 1 else { return }
    while true {
      if taken.isEmpty { taken.append(from: inbox) }
      guard let next = taken.popFirst() else { return assertionFailure("A due call was lost.") }
      let wasDue: Bool = next.markTaken()
      next.run(in: self)
      if wasDue, dueCount.add(-1) == 0 { return }
    }
  }
}
