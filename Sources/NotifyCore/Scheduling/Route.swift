/// Where a registration's queued calls go. A plain main-actor handler needs none.
final class Route: RegistrationRoute {
  let lane: Lane
  let mailbox: Mailbox?
  /// With no keys: a route may be freed under its lane's lock, and they are the user's closure.
  let buffering: Buffering
  /// Nil unless it is debounced, and has an owner.
  let hold: DebounceHold?
  /// Whether its handler is synchronous, and in the pool only so as not to run inside a post.
  let runsAnywhere: Bool
  /// Whether the lane is in a pool, and serves no other observer.
  private let isOwnLane: Bool
  /// The routes of replaced registrations whose calls are in other lanes.
  private let earlier: [Route]

  init(
    to lane: Lane,
    isOwnLane: Bool,
    runsAnywhere: Bool = false,
    through mailbox: Mailbox?,
    _ buffering: Buffering,
    hold: DebounceHold?,
    earlier: [Route] = []
  ) {
    (self.lane, self.isOwnLane, self.mailbox) = (lane, isOwnLane, mailbox)
    self.runsAnywhere = runsAnywhere
    (self.buffering, self.hold, self.earlier) = (buffering.withoutKeys, hold, earlier)
  }

  /// `new`, for a registration that replaces one with the route `old`. It takes over that one's mailbox where
  /// it can, so that the calls of both keep one order, and async ones still run one at a time.
  static func succeeding(_ old: Route?, with new: Route?) -> Route? {
    guard let old else { return new }
    guard let new else { return old }
    let isSameLane: Bool = old.lane === new.lane || (old.isOwnLane && new.isOwnLane)
    let takesOver: Bool = isSameLane && old.mailbox?.isAsync == new.mailbox?.isAsync
    let earlier: [Route] = (old.earlier + (takesOver ? [] : [old.withoutEarlier])).filter(
      \.hasCalls
    )
    let way: Route = takesOver ? old : new
    return Route(
      to: way.lane,
      isOwnLane: way.isOwnLane,
      runsAnywhere: new.runsAnywhere && (!takesOver || old.runsAnywhere),
      through: way.mailbox,
      new.buffering,
      hold: new.hold,
      earlier: earlier
    )
  }

  var mailboxID: ObjectIdentifier? { ifSome(mailbox, keptBy: self) { ObjectIdentifier($0) } }

  var withEarlier: [Route] { earlier + [self] }

  var hasCalls: Bool {
    lane.update(thenResting: false) { _ in mailbox?.isEmpty == false }
      || earlier.contains(where: \.hasCalls)
  }

  func observationDidEnd() { forEachMailbox { $0.dismissEndedCalls(in: $1, endingAll: true) } }

  func predecessorDidEnd() { forEachMailbox { $0.dismissEndedCalls(in: $1, endingAll: false) } }

  /// Makes the predecessors' timed calls due, and cancels a running call that is no longer wanted.
  func takeOver() {
    forEachMailbox { lane, mailbox in
      var (running, contents): (Call?, Call.Contents) = (nil, .init(payload: ()))
      let dropped: [Call] = lane.change { line in
        mailbox.endTenancyIfOver(in: &line)
        running = mailbox.running
        if let running { contents.payload = running.contents.payload }
      }
      for call in dropped { call.conclude() }
      guard let running else { return }
      let origin: CallOrigin = (running.context.key, running.context.sender, nil)
      if !running.registration.stillWants(boxed: contents.payload, origin) {
        lane.cancel(running)
      }
      contents.release(for: running.registration)
    }
  }

  private var withoutEarlier: Route {
    Route(
      to: lane,
      isOwnLane: isOwnLane,
      runsAnywhere: runsAnywhere,
      through: mailbox,
      buffering,
      hold: nil
    )
  }

  private func forEachMailbox(_ body: (Lane, Mailbox) -> Void) {
    for route in withEarlier {
      if let mailbox = route.mailbox { body(route.lane, mailbox) }
    }
  }
}

extension Registration {
  /// Read it during a use.
  var route: Route? { storedExtras.ifSome { $0.route as? Route } ?? nil }

  var task: TaskSettings? { place.links.ifSome { $0.task as? TaskSettings } ?? nil }

  /// What `body` makes of its route, which is not retained.
  @inline(__always)
  func withRoute<Result>(_ body: (Route) -> Result) -> Result? {
    storedExtras.ifSome { ifSome($0.route, as: Route.self, keptBy: $0, body) } ?? nil
  }

  /// What `body` makes of a task's settings, which are not retained.
  @discardableResult
  @inline(__always)
  func withTask<Result>(_ body: (TaskSettings) -> Result) -> Result? {
    place.links.ifSome { ifSome($0.task, as: TaskSettings.self, keptBy: $0, body) } ?? nil
  }

  /// Gives an error to whoever waits for the post, or else to diagnostics.
  func fail(
    with error: any Error,
    _ key: TopicKey?,
    _ receipts: [Receipt],
    _ reporter: any Reporter,
    origin: @autoclosure () -> String? = nil
  ) {
    if let unmade = error as? UnmadeMessage {
      return reporter.reportMismatch(unmade.problem, at: self, key, origin())
    }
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
  func add(_ count: Int = 1) -> Bool {
    waiting.add(Int64(count)) >= backlogThreshold && isReported.set(true)
  }

  /// Leaves the report to the next post.
  func addUnreported() { waiting.add(1) }

  func remove() {
    if waiting.add(-1) == 0 { isReported.set(false) }
  }
}
