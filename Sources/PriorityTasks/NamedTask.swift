import NotifyCore

/// One version of a task, whatever its payload type.
protocol NamedTask: UniqueContent {
  var name: String { get }
  var route: Route { get }

  /// The task's payload, decoded now for a later `perform`. Nil if the task won't hear `event`.
  func prepare(_ event: NotifyEvent, in center: NotifyCenter) -> (any Sendable)?

  /// Runs the task on its actor, if `version` is still current there.
  func perform(
    _ step: TaskStep,
    as version: UniqueRegistration,
    in center: NotifyCenter
  ) async -> TaskOutcome
}

enum TaskOutcome {
  case completed
  case skipped
  /// This version ended before it could start. Another may have taken its place.
  case superseded
  case failed(any Error, stopsList: Bool)
}

extension UniqueRegistration {
  var task: (any NamedTask)? { content as? any NamedTask }
}

extension NotifyCenter {
  func reportFailure(of name: String, _ error: any Error, stopsList: Bool, in key: TopicKey) {
    let consequence: String = stopsList ? "The later tasks are skipped." : "The later tasks run."
    report(
      .taskFailed,
      key,
      """
      Task "\(name)" threw \(error). \(consequence) Catch the error in the task, or use run(_:) \
      and read its report.
      """
    )
  }
}
