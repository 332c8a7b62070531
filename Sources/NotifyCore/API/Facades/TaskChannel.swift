// What PriorityTasks calls.

/// The named tasks of one topic in one center.
package struct TaskChannel<Payload: Sendable>: Sendable {
  private let dispatcher: Dispatcher
  private let topic: NotifyTopic<Payload>
  private var timeLimit: (@Sendable (_ task: String) -> TimeLimit)?

  package init(for topic: NotifyTopic<Payload>, in center: NotifyCenter) {
    dispatcher = center.dispatcher
    self.topic = topic
  }

  /// In run order.
  package var names: [String] { tasks.map(\.settings.name) }

  package func contains(_ name: String) -> Bool {
    dispatcher.registry.findUnique(.name(name), of: topic.key)?.isOrphaned == false
  }

  package func add(
    _ handler: Handler<Payload>,
    name: String,
    stopsList: Bool,
    _ options: ObserverOptions
  ) {
    let location: SourceLocation = options.location
    guard acceptsOptions(at: location),
      dispatcher.canHoldWeakly(handler.owner, as: "an owner", topic.key, location)
    else {
      return
    }
    let settings: TaskRegistration.Settings = .init(
      name: name,
      stopsList: stopsList,
      timeLimit: timeLimit?(name)
    )
    let task: TypedTask<Payload> = .init(
      settings,
      handler,
      options,
      on: topic,
      scheduler: dispatcher.scheduler
    )
    dispatcher.registry.addUnique(task, to: topic.key) { replaced in
      guard let owner = replaced.ownerID, owner != task.ownerID else { return }
      dispatcher.report(
        .taskReplaced,
        topic.key,
        """
        Task "\(name)" at \(location) replaced that of another owner, from \(replaced.location). \
        Give each owner's task a name of its own, or remove the old one first.
        """
      )
    }
  }

  /// The same list, to which tasks are added with a timeout.
  @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
  package func limitingNewTasks(to timeout: Duration) -> TaskChannel {
    var limited: TaskChannel = self
    limited.timeLimit = { [name = topic.name] in
      TimeLimit(timeout, topicName: name, waitingFor: .task($0))
    }
    return limited
  }

  package func cancelPendingRuns() { TaskLane.of(topic.key, in: dispatcher.scheduler).cancelAll() }

  /// Removes one task, or with nil all.
  package func remove(_ name: String?) {
    dispatcher.registry.removeUniques(name.map { .name($0) }, of: topic.key)
  }

  /// Runs the tasks in the caller's task, and returns the result of each, or nil if it was skipped.
  package func run(_ payload: Payload) async -> [(name: String, result: Result<Void, any Error>?)] {
    let event: NotifyEvent = .init(topic.key, payload: payload, sender: nil)
    let steps: [(name: String, step: TaskStep?)] = tasks.map {
      (
        $0.settings.name,
        TaskStep($0, event: event, prepared: $0.prepare(event, reporter: dispatcher))
      )
    }
    var results: [(name: String, result: Result<Void, any Error>?)] = []
    var isStopped: Bool = false
    for (name, step) in steps {
      switch isStopped || Task.isCancelled ? nil : await step?.perform(reporter: dispatcher) {
      case .completed:
        results.append((name, .success(())))
      case .failed(let error, let task):
        results.append((name, .failure(error)))
        isStopped = task.settings.stopsList
      case .skipped, .superseded, nil:
        results.append((name, nil))
      }
    }
    return results
  }

  /// A list is strictly ordered and shared by name, so of a topic's options only a filter applies.
  private func acceptsOptions(at location: SourceLocation) -> Bool {
    guard let options = topic.options?.value,
      options.buffering != Buffering() || options.isUnique || !options.members.isEmpty
        || options.misuse != nil
    else { return true }
    dispatcher.report(
      .invalidArgument,
      topic.key,
      """
      The task at \(location) was not added. Of a topic's options, a task list takes only filter. \
      Use an async handler for the others.
      """
    )
    return false
  }

  private var tasks: [TaskRegistration] {
    dispatcher.registry.registrations(of: topic.key)
      .compactMap { ($0 as? UniqueRegistration)?.current as? TaskRegistration }
      .filter { !$0.isOrphaned }
  }
}
