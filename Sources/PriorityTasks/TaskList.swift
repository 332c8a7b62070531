import NotifyCore

extension NotifyCenter {
  /// The named tasks that a post to `topic` runs. The same center and name give the same list.
  public func tasks<Payload>(for topic: NotifyTopic<Payload>) -> TaskList<Payload> {
    TaskList(channel: TaskChannel(for: topic, in: self))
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
/// Tasks run before `post` returns for as long as they can. From the first that is async, lives on
/// another actor or must queue behind its owner's calls, the rest follow later, and the list's later
/// posts wait behind them. The tasks belong to the center, so this value need not be kept.
public struct TaskList<Payload: Sendable>: Sendable {
  let channel: TaskChannel<Payload>

  /// The tasks' names, in run order.
  public var names: [String] { channel.names }

  /// Whether the list has a task of this name.
  public func contains(_ name: String) -> Bool { channel.contains(name) }

  /// Removes a task, also from the posts that are waiting to run it.
  public func remove(_ name: String) { channel.remove(name) }

  /// Removes every task. The topic's other observers stay.
  public func removeAll() { channel.remove(nil) }

  /// Cancels the list's running background task, and skips the posts that wait. The tasks stay.
  public func cancelPendingRuns() { channel.cancelPendingRuns() }

  /// Runs this list alone, in the caller's task, and waits for it.
  ///
  /// The topic's other observers hear nothing, and failures go to the report rather than to
  /// diagnostics. It starts at once, even if earlier posts are still running. Cancelling the caller reaches
  /// the running task, and skips those not yet started.
  @discardableResult
  public func run(_ payload: Payload) async -> TaskReport {
    var report: TaskReport = .init()
    for (name, result) in await channel.run(payload) {
      switch result {
      case .success: report.completed.append(name)
      case .failure(let error): report.failures.append(.init(name: name, error: error))
      case nil: report.skipped.append(name)
      }
    }
    return report
  }
}

extension TaskList<Void> {
  /// Runs a list whose topic has no payload, and waits for it.
  @discardableResult
  public func run() async -> TaskReport { await run(()) }
}
