import NotifyCore

/// A task that is due to run. It holds no version of the task, but runs the one that is current.
struct TaskStep: Sendable {
  let name: String
  let event: NotifyEvent
  let prepared: any Sendable
  private let lineage: Lineage

  /// Nil if the task doesn't hear `event`.
  init?(_ version: UniqueRegistration, event: NotifyEvent, in center: NotifyCenter) {
    guard let task = version.task, let lineage = version.lineage,
      let prepared = task.prepare(event, in: center)
    else { return nil }
    name = task.name
    self.event = event
    self.prepared = prepared
    self.lineage = lineage
  }

  var route: Route? { lineage.current?.task?.route }

  /// Runs exactly one version of the task, or none if it was removed.
  func perform(in center: NotifyCenter) async -> TaskOutcome {
    while let version = lineage.current, let task = version.task {
      let outcome: TaskOutcome = await task.perform(self, as: version, in: center)
      guard case .superseded = outcome else { return outcome }
    }
    return .skipped
  }
}
