import Foundation

extension OperationQueue {
  /// Whether the caller runs on this queue, so that waiting for it could never end.
  var isCurrent: Bool { self === OperationQueue.main ? MainQueue.isCurrent : self === Self.current }

  /// Runs `call` on this queue, and waits for it alone.
  func performAndWait(_ call: @escaping () -> Void) {
    // Safe: this thread waits while the other uses it. Emptying it afterwards keeps the finished
    // operation from holding the post's payload and sender.
    nonisolated(unsafe) var pending: (() -> Void)? = call
    let operation: BlockOperation = BlockOperation { pending.take()?() }
    addOperation(operation)
    operation.waitUntilFinished()
  }
}
