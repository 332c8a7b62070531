/// Something that a waiting caller is part of, and behind which other work waits.
enum Obstacle: Sendable {
  /// With `blocksThread`, it also holds up its lane.
  case call(Call, blocksThread: Bool)
  /// The tasks that a post on the caller's stack has queued so far.
  case openRun(TaskRun)
  case inlineTask(TaskQueue)
  case turnstile(Turnstile)
  /// A lane that the caller drains, as its visitor.
  case visit(Lane)

  /// Those of a caller that is about to suspend, or else to block its thread.
  static func ofCaller(blockingThread: Bool) -> [Obstacle] {
    let task: [Obstacle] = Call.currentAsync.map { [.call($0, blocksThread: blockingThread)] } ?? []
    guard blockingThread else { return task }
    let turns: [Obstacle] = ThreadContext.current.turns.compactMap { turn in
      guard let lane = turn as? Lane else {
        return (turn as? TaskRun).map(openRun) ?? (turn as? TaskQueue).map(inlineTask)
          ?? (turn as? Turnstile).map(turnstile)
      }
      // Inside one of its calls, that is the obstacle, and the flush runs what is not behind it.
      return Call.onStack.contains { $0.blockedLane === lane } ? nil : visit(lane)
    }
    return task + turns + Call.onStack.map { .call($0, blocksThread: true) }
  }
}

/// The work that can't finish while some obstacles last. All of it was unfinished when it was found.
struct HeldUpWork {
  private(set) var counts: [WorkCount] = []
  private var pending: [Obstacle] = []
  /// The calls, runs and turnstiles whose work has been counted.
  private var counted: Set<ObjectIdentifier> = []
  /// The mailboxes and task queues that have been looked into.
  private var searched: Set<ObjectIdentifier> = []
  /// Keeps all those alive, so that no address is reused.
  private var seen: [AnyObject] = []

  /// Whether it takes in the async calls that are not behind an obstacle, but need a lane that it blocks.
  private let includesStalledCalls: Bool

  init(includesStalledCalls: Bool) { self.includesStalledCalls = includesStalledCalls }

  mutating func add(_ obstacles: [Obstacle]) {
    pending = obstacles
    while let obstacle = pending.popLast() {
      switch obstacle {
      case .call(let call, let blocksThread): add(call, blocksThread: blocksThread)
      case .openRun(let run): if run.waitsForItsPost { add(run) }
      case .inlineTask(let queue): addRuns(waitingIn: queue)
      case .turnstile(let turnstile):
        if isFirstCount(of: turnstile) { counts += turnstile.leftWork }
      case .visit(let lane):
        lane.update(thenResting: false) { line in
          for call in line.waitingCalls where call.run == nil { count(call.awaitedWork, of: call) }
        }
      }
    }
  }

  private mutating func add(_ call: Call, blocksThread: Bool) {
    guard !call.isFinished else { return }
    // All in one step under the lock, since a dropped call's work passes to another.
    let stalledTasks: [Call] = call.lane.update(thenResting: false) { line in
      var calls: [Call] = [call]
      if blocksThread, call.blockedLane != nil {
        calls += line.waitingCalls.filter {
          $0.isBehind(call) || (includesStalledCalls && $0.needsTask)
        }
      }
      for call in calls where call.registration.traits.contains(.async) && call.state != .dropped {
        if let mailbox = call.mailbox, isFirstSearch(of: mailbox) { calls += mailbox.calls }
      }
      for call in calls where call.run == nil { count(call.awaitedWork, of: call) }
      return calls.filter { $0.run != nil }
    }
    for task in stalledTasks {
      if let run = task.run, run.queue.current === task { add(run) }
    }
  }

  private mutating func add(_ run: TaskRun) {
    count([run.work], of: run)
    addRuns(waitingIn: run.queue)
  }

  private mutating func addRuns(waitingIn queue: TaskQueue) {
    guard isFirstSearch(of: queue) else { return }
    for run in queue.waitingRuns { count([run.work], of: run) }
  }

  private mutating func count(_ entries: [WorkEntry], of holder: AnyObject) {
    guard isFirstCount(of: holder) else { return }
    for entry in entries {
      counts.append(entry.count)
      // A call that awaits this one's post is held up too.
      if let poster = entry.receipt?.waitingCall {
        pending.append(.call(poster, blocksThread: false))
      }
    }
  }

  private mutating func isFirstCount(of holder: AnyObject) -> Bool {
    seen.append(holder)
    return counted.insert(ObjectIdentifier(holder)).inserted
  }

  private mutating func isFirstSearch(of container: AnyObject) -> Bool {
    seen.append(container)
    return searched.insert(ObjectIdentifier(container)).inserted
  }
}
