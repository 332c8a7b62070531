/// Cancels a task that may not have been made yet. Neither side takes a lock.
///
/// Unchecked: `task` is written once, before the flag that lets others read it.
final class TaskCanceller: FlaggedObject, @unchecked Sendable {
  private static var requestedFlag: UInt64 { 1 }
  private static var attachedFlag: UInt64 { 2 }

  private var task: Task<Void, Never>?

  var isCancelled: Bool { flags & Self.requestedFlag != 0 }

  /// Attaches a new detached task.
  @inline(__always)
  func start(_ priority: TaskPriority, _ body: @escaping @isolated(any) @Sendable () async -> Void)
  {
    attach(Task.detached(priority: priority, operation: body))
  }

  /// Call it once.
  func attach(_ task: Task<Void, Never>) {
    self.task = task
    if insertFlags(Self.attachedFlag) & Self.requestedFlag != 0 { task.cancel() }
  }

  /// Sets `isCancelled` without running any cancellation handler, for a caller that holds a lock.
  func request() { _ = insertFlags(Self.requestedFlag) }

  func cancel() {
    if insertFlags(Self.requestedFlag) & Self.attachedFlag != 0 { task?.cancel() }
  }
}

/// Whether the caller is part of a task.
var isInTask: Bool { withUnsafeCurrentTask { $0 != nil } }
