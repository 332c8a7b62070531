/// Cancels a task that may not have been made yet. Neither side takes a lock.
final class TaskCanceller: Sendable {
  private final class Handle: Sendable {
    let cancel: @Sendable () -> Void

    init<Success>(_ task: Task<Success, Never>) { cancel = { task.cancel() } }
  }

  private let isRequested: AtomicFlag = .init(false)
  private let handle: LazyReference<Handle> = .init()

  var isCancelled: Bool { isRequested.value }

  /// Attaches a new detached task.
  func start(_ priority: TaskPriority, _ body: @escaping @isolated(any) @Sendable () async -> Void)
  {
    attach(Task.detached(priority: priority, operation: body))
  }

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

/// Whether the caller is part of a task.
var isInTask: Bool { withUnsafeCurrentTask { $0 != nil } }
