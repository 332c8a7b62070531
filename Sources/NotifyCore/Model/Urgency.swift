/// A `TaskPriority` as a plain number. That type's layout is not fixed, which would make everything
/// that holds one slow to copy.
struct Urgency: Comparable, Sendable {
  private let rawValue: UInt8

  static var medium: Urgency { Urgency(rawValue: 21) }

  /// The caller's.
  static var current: Urgency { Urgency(rawValue: Task.currentPriority.rawValue) }

  var taskPriority: TaskPriority { TaskPriority(rawValue: rawValue) }

  static func < (left: Urgency, right: Urgency) -> Bool { left.rawValue < right.rawValue }
}
