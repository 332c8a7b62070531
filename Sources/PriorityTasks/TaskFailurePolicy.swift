/// What a task's throw does to the tasks after it. The failure is reported either way.
public struct TaskFailurePolicy: Sendable, Hashable {
  /// The later tasks run. This is the default.
  public static let `continue`: TaskFailurePolicy = .init(stopsList: false)
  /// The list's later tasks are skipped, for this post only. Other observers are still called.
  public static let stop: TaskFailurePolicy = .init(stopsList: true)

  let stopsList: Bool
}
