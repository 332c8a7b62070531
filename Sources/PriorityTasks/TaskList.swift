import NotifyCore

extension NotifyCenter {
  /// The named tasks that a post to `topic` runs. The same center and name give the same list.
  public func tasks<Payload>(for topic: NotifyTopic<Payload>) -> TaskList<Payload> {
    TaskList(center: self, topic: topic)
  }
}

/// Named tasks that run by priority, strictly one after another, when their topic is posted.
///
/// ```swift
/// let tasks = center.tasks(for: .didLogin)
/// tasks.add("refresh-token", priority: .veryHigh, onFailure: .stop) { user in try refresh(user) }
/// tasks.add("load-cart") { user in try await cart.load(user) }
/// center.post(.didLogin, user)
/// ```
///
/// Tasks run before `post` returns for as long as they can. From the first that is async or lives
/// on another actor, the rest follow in the background, and the list's later posts wait behind
/// them. The tasks belong to the center, so this value need not be kept.
public struct TaskList<Payload: Sendable>: Sendable {
  let center: NotifyCenter
  let topic: NotifyTopic<Payload>

  /// The tasks' names, in run order.
  public var names: [String] { current.compactMap(\.task?.name) }

  /// Whether the list has a task of this name.
  public func contains(_ name: String) -> Bool {
    center.findUnique(.name(name), of: topic.key)?.isOrphaned == false
  }

  /// Removes a task, also from the posts that are waiting to run it.
  public func remove(_ name: String) { center.removeUnique(.name(name), of: topic.key) }

  /// Removes every task. The topic's other observers stay.
  public func removeAll() { center.removeAllUniques(of: topic.key) }

  /// Runs this list alone, in the caller's task, and waits for it.
  ///
  /// The topic's other observers hear nothing, and failures go to the report rather than to
  /// diagnostics. A run waits behind nothing, so runs may overlap. Cancelling the caller reaches
  /// the running task, and skips those not yet started.
  @discardableResult
  public func run(_ payload: Payload) async -> TaskReport {
    let event: NotifyEvent = .init(topic.key, payload: payload, sender: nil)
    let steps: [(name: String, step: TaskStep?)] = current.compactMap { version in
      version.task.map { ($0.name, TaskStep(version, event: event, in: center)) }
    }
    var report: TaskReport = .init()
    var isStopped: Bool = false
    for (name, step) in steps {
      switch isStopped || Task.isCancelled ? nil : await step?.perform(in: center) {
      case .completed:
        report.completed.append(name)
      case .failed(let error, let stopsList):
        report.failures.append(TaskReport.Failure(name: name, error: error))
        isStopped = stopsList
      case .skipped, .superseded, nil:
        report.skipped.append(name)
      }
    }
    return report
  }

  private var current: [UniqueRegistration] {
    center.unfilteredObservations(of: topic.key)
      .compactMap { ($0 as? UniqueRegistration)?.current }
      .filter { !$0.isOrphaned }
  }
}

extension TaskList<Void> {
  /// Runs a list whose topic has no payload, and waits for it.
  @discardableResult
  public func run() async -> TaskReport { await run(()) }
}
