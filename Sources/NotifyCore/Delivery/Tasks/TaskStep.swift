/// A task that is due to run. It holds no version of the task, but runs the one that is current.
struct TaskStep: Sendable {
  let event: NotifyEvent
  let prepared: any Sendable
  let sticky: StickyTicket?
  private let versions: CurrentVersion

  /// Nil if the task doesn't hear `event`.
  init?(
    _ task: TaskRegistration,
    event: NotifyEvent,
    prepared: (any Sendable)?,
    _ sticky: StickyTicket? = nil
  ) {
    guard let versions = task.currentVersion, let prepared else { return nil }
    self.event = event
    self.prepared = prepared
    self.sticky = sticky
    self.versions = versions
  }

  var task: TaskRegistration? { versions.current as? TaskRegistration }

  /// Runs exactly one version of the task, or none if it was removed.
  func perform(reporter: any Reporter) async -> TaskRegistration.Outcome {
    while let task {
      let outcome: TaskRegistration.Outcome = await task.perform(self, reporter: reporter)
      guard case .superseded = outcome else { return outcome }
    }
    return .skipped
  }

  /// The same, on the main actor. Nil if the current version is async or lives on another actor.
  func performOnMainActor(reporter: any Reporter) -> TaskRegistration.Outcome? {
    while let task {
      guard !task.isAsync, task.destination.isMainActor || task.destination.isPostingThread else {
        return nil
      }
      let outcome: TaskRegistration.Outcome = task.performNow(self, reporter: reporter)
      guard case .superseded = outcome else { return outcome }
    }
    return .skipped
  }
}
