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
  package var names: [String] { tasks.map(\.name) }

  package func contains(_ name: String) -> Bool {
    let task: Registration? = dispatcher.registry.withState { state, _ in
      state.channel(topic.key)?.topic.uniques[.name(name)]
    }
    return task?.isOrphaned == false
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
    let settings: TaskSettings = .init(
      name: name,
      stopsList: stopsList,
      timeLimit: timeLimit?(name),
      queue: dispatcher.scheduler.taskQueue(of: topic.key),
      lane: dispatcher.scheduler.lane(for: handler.destination, owner: handler.owner)
    )
    let task: Registration =
      RegistrationPlan(for: handler, topic, options, task: settings, in: dispatcher.scheduler)
      .makeRegistration()
    let replaced: Registration? = dispatcher.registry
      .addVersion(task, as: .name(name), to: topic.key, handler.ownership).replaced
    guard let replaced, let owner = replaced.owner, owner !== task.owner else { return }
    dispatcher.report(
      .taskReplaced,
      topic.key,
      """
      Task "\(name)" at \(location) replaced that of another owner, from \(replaced.location). Give \
      each owner's task a name of its own, or remove the old one first.
      """
    )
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

  package func cancelPendingRuns() { dispatcher.scheduler.taskQueue(of: topic.key).cancelAll() }

  /// Removes one task, or with nil all.
  package func remove(_ name: String?) {
    dispatcher.registry.removeVersions(name.map { .name($0) }, of: topic.key)
  }

  /// Runs the tasks in the caller's task, and returns the result of each, or nil if it was skipped.
  package func run(_ payload: Payload) async -> [(name: String, result: Result<Void, any Error>?)] {
    let event: NotifyEvent = .init(topic.key, payload: payload, sender: nil)
    var steps: [(name: String, task: Registration, payload: (any Sendable)?)] = []
    for (name, listed) in tasks {
      listed.withCurrentVersion {
        steps.append((name, $0, $0.acceptedPayload(of: event, reporter: dispatcher)))
      }
    }
    var results: [(name: String, result: Result<Void, any Error>?)] = []
    var isStopped: Bool = false
    for (name, task, payload) in steps {
      var (task, payload, result): (Registration, (any Sendable)?, Result<Void, any Error>?) = (
        task, payload, nil
      )
      // Once for each version, until one is still current when it gets to its actor.
      while !isStopped, !Task.isCancelled, let accepted = payload.take() {
        switch await task.runInCallersTask(accepted) {
        case .completed: result = .success(())
        case .failed(let error):
          result = .failure(error)
          isStopped = task.task?.stopsList == true
        case .skipped:
          guard let next = task.successor(taking: accepted, or: event, reporter: dispatcher) else {
            break
          }
          (task, payload) = (next.task, next.payload)
        }
      }
      results.append((name, result))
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

  private var tasks: [(name: String, registration: Registration)] {
    dispatcher.registry.registrations(of: topic.key).compactMap { listed in
      guard let task = listed.current, let name = task.task?.name, !task.isOrphaned else {
        return nil
      }
      return (name, task)
    }
  }
}

extension Registration {
  fileprivate func runInCallersTask(_ payload: any Sendable) async -> Outcome {
    let timeout: TaskCanceller = .init()
    @Sendable func run(on actor: isolated (any Actor)?) async -> Outcome {
      guard !Task.isCancelled else { return .skipped }
      guard traits.contains(.async) else { return call(boxed: payload, nil) }
      return await call(awaiting: payload, nil, on: actor) { timeout.cancel() }
    }
    guard task?.timeLimit != nil else { return await run(on: task?.lane.actor) }
    // In a task of its own, so that cancelling it cancels nothing else.
    let outcome: Locked<Outcome> = .init(.skipped)
    let child: Task<Void, Never> = .init {
      let result: Outcome = await run(on: task?.lane.actor)
      outcome.withLock { $0 = result }
    }
    timeout.attach(child)
    await withTaskCancellationHandler {
      await child.value
    } onCancel: {
      child.cancel()
    }
    return outcome.withLock { $0 }
  }
}
