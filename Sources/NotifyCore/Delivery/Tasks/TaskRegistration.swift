/// One version of a named task, whatever its payload type. Unchecked: as `Registration`.
class TaskRegistration: UniqueRegistration, @unchecked Sendable {
  struct Settings: Sendable {
    let name: String
    let stopsList: Bool
    let timeLimit: TimeLimit?
  }

  enum Outcome {
    case completed
    case skipped
    /// This version ended before it could start. Another may have taken its place.
    case superseded
    case failed(any Error, by: TaskRegistration)
  }

  final let settings: Settings
  final let destination: Destination
  final let isAsync: Bool
  final let scheduler: Scheduler
  final let listLane: TaskLane
  /// Where the synchronous calls for the task's actor wait.
  final let actorLane: Lane?
  final let order: StickyOrder?
  final let runningCount: AtomicCounter = .init()

  init<Payload>(
    _ settings: Settings,
    _ handler: Handler<Payload>,
    _ options: ObserverOptions,
    topic: NotifyTopic<Payload>,
    scheduler: Scheduler
  ) {
    self.settings = settings
    self.scheduler = scheduler
    destination = handler.destination
    isAsync = handler.asyncClosure != nil
    listLane = .of(topic.key, in: scheduler)
    actorLane = scheduler.lane(for: destination, owner: handler.owner)
    order = topic.isSticky ? StickyOrder() : nil
    switch handler.body {
    case .synchronous(let closure): super.init(.name(settings.name), options, closure: closure)
    case .asynchronous(_, let owner): super.init(.name(settings.name), options, owner: owner)
    }
    if handler.isMainBound, ownerID != nil { bindToMainActor() }
  }

  final var isSynchronousOnMainActor: Bool { !isAsync && destination.isMainActor }

  override var details: [String] {
    let waiting: Int64 = listLane.waitingCount
    let details: [String?] = [
      "task \"\(settings.name)\"", destination.summary, runningCount.value > 0 ? "running" : nil,
      waiting > 0 ? "\(waiting) waiting for its list" : nil,
    ]
    return details.compactMap { $0 }
  }

  /// The task's payload, decoded and filtered now for later. Nil if the task won't hear `event`.
  func prepare(_ event: NotifyEvent, reporter: any Reporter) -> (any Sendable)? { nil }

  /// Runs a synchronous task on this thread, which the caller has made sure is right for it.
  func performNow(_ step: TaskStep, reporter: any Reporter) -> Outcome { .skipped }

  /// Runs the task on its actor, if this version is still current there.
  func perform(_ step: TaskStep, reporter: any Reporter) async -> Outcome { .skipped }

  /// Gives an error to whoever waits for the post, or else to diagnostics.
  final func fail(with error: any Error, receipt: Receipt?, reporter: any Reporter) {
    Receipt.fail(receipt, with: error) { [settings, location, key = listLane.key] in
      reporter.report(
        .taskFailed,
        key,
        """
        Task "\(settings.name)" threw \(error) at \(location). The later tasks \
        \(settings.stopsList ? "are skipped" : "run"). Catch the error in the task, or use run(_:) \
        and read its report.
        """
      )
    }
  }
}
