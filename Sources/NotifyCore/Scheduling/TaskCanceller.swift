/// Cancels a task that may not have been made yet. Neither side takes a lock.
final class TaskCanceller: Sendable {
  private final class Handle: Sendable {
    let cancel: @Sendable () -> Void

    init<Success>(_ task: Task<Success, Never>) { cancel = { task.cancel() } }
  }

  private let isRequested: AtomicFlag = .init(false)
  private let handle: LazyReference<Handle> = .init()

  var isCancelled: Bool { isRequested.value }

  func attach<Success>(_ task: Task<Success, Never>) {
    _ = handle.value { Handle(task) }
    if isCancelled { cancel() }
  }

  /// Sets `isCancelled` without running any cancellation handler, for a caller that holds a lock.
  func request() { isRequested.set(true) }

  func cancel() {
    request()
    handle.value?.cancel()
  }
}
