/// A `TaskPriority` as a plain number. That type's layout is not fixed, which would make everything
/// that holds one slow to copy.
struct Urgency: Comparable, Sendable {
  private let rawValue: UInt8

  /// For a call that the caller queues.
  static var current: Urgency { Urgency(ofPoster: Task.currentPriority) }

  var taskPriority: TaskPriority { TaskPriority(rawValue: rawValue) }

  static func < (left: Urgency, right: Urgency) -> Bool { left.rawValue < right.rawValue }
}

extension Urgency {
  /// At least `.medium`, and at most `.userInitiated`, where a `Task` that the main thread starts is
  /// capped too.
  init(ofPoster priority: TaskPriority) { rawValue = min(max(priority.rawValue, 21), 25) }
}
