/// Where a registration's queued calls go. A plain main-actor handler needs none.
final class Route: RegistrationRoute {
  let lane: Lane
  let mailbox: Mailbox?

  init(to lane: Lane, through mailbox: Mailbox?) { (self.lane, self.mailbox) = (lane, mailbox) }

  func registrationDidEnd() {
    if let mailbox { lane.close(mailbox) }
  }
}

extension Registration {
  /// Read it during a use.
  var route: Route? { extras?.route as? Route }

  var task: TaskSettings? { links?.task as? TaskSettings }

  /// Gives an error to whoever waits for the post, or else to diagnostics.
  func fail(
    with error: any Error,
    _ key: TopicKey?,
    _ receipts: [Receipt],
    _ reporter: any Reporter
  ) {
    Receipt.fail(receipts, with: error) { [location, task] in
      let message: String =
        task.map {
          """
          Task "\($0.name)" threw \(error) at \(location). The later tasks \
          \($0.stopsList ? "are skipped" : "run"). Catch the error in the task, or use run(_:) and \
          read its report.
          """
        } ?? """
          The handler at \(location) threw \(error). Catch the error in the handler, or post with \
          postAndWait and read its report.
          """
      reporter.report(task == nil ? .handlerFailed : .taskFailed, task?.queue.key ?? key, message)
    }
  }
}

/// Counts what waits for one lane or task queue.
struct Backlog: ~Copyable {
  private let waiting: AtomicCounter = .init()
  private let isReported: AtomicFlag = .init(false)

  var count: Int64 { waiting.value }

  /// Returns true at the threshold, and then not again until nothing has been waiting.
  func add() -> Bool { waiting.add(1) >= backlogThreshold && isReported.set(true) }

  func remove() {
    if waiting.add(-1) == 0 { isReported.set(false) }
  }
}
