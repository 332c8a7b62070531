// What each step of a history means to the reference.

/// What the real center must show after one step.
struct Expectation {
  let step: Step
  let transcript: Transcript
  /// The waits, by their step's position, that must not have returned yet.
  let unfinishedWaits: Set<Int>
  /// Whether each flush that a handler has begun is over. Nil where the rules allow either.
  let innerFlushes: [Bool?]
}

/// A history as the reference has played it, to its end.
struct Script {
  var expectations: [Expectation] = []
  /// What each `postAndWait` reports, and what each stream has kept.
  var results: Transcript = [:]
  var placesReached: [Label: Set<Place>] = [:]
  var (putOffCount, postCount) = (0, 0)
  var features: Set<String> = []
}

extension ReferenceCenter {
  static let heldPlaces: [Place] = [.mainActor, .queue, .operationQueue, .actor(0), .actor(1)]

  static func play(_ history: [Step]) -> Script {
    let center = ReferenceCenter()
    var (script, awaited) = (Script(), [Delivery]())
    func play(_ step: Step) {
      guard center.allows(step, in: history) else { return }
      let position = script.expectations.count
      switch step {
      case .begin(.postAndWait(let post)):
        let delivery = center.post(post, Label().causing(post))
        awaited.append(delivery)
        for call in center.calls
        where (call.replaced + [call.delivery]).contains(where: { $0 === delivery }) {
          call.waits.insert(position)
        }
      case .begin, .blockingFlush:
        for call in center.calls { call.waits.insert(position) }
        center.releaseTimedCalls(dueBy: .max)
        guard case .blockingFlush = step else { break }
        while center.calls.contains(where: { $0.waits.contains(position) }),
          center.startFirst(where: { $0.entry.lane == .mainActor && $0.isSynchronous })
        { center.runPool() }
      default: center.take(step, after: Label())
      }
      center.runPool()
      let live = Set(
        center.calls.filter { $0.hasStarted || (!$0.entry.hasEnded && $0.entry.isOwnerAlive) }
      )
      script.expectations.append(
        Expectation(
          step: step,
          transcript: center.transcript,
          unfinishedWaits: Set(live.flatMap(\.waits)),
          innerFlushes: center.innerFlushes.map { $0.isOver(among: center.calls, live: live) }
        )
      )
      center.transcript = [:]
    }
    for (index, step) in history.enumerated() {
      // Longer lines show nothing new, and are slow to play.
      switch step {
      case .post, .postFromAnotherThread, .nested:
        if center.calls.count + center.pausedCalls.count <= 30 { play(step) }
      default: play(step)
      }
      if center.hasRace { return Self.play(Array(history[..<index] + history[(index + 1)...])) }
    }
    while !center.calls.isEmpty {
      // Each step looks at every flush that a handler has begun, so a hundred would take minutes.
      if center.innerFlushes.count > 60 {
        return Self.play(history.dropLast(history.count / 4 + 1))
      }
      play(.advanceClock(milliseconds: 1000))
      for place in heldPlaces + [.pool] { [.run(place), .finish(place)].forEach(play) }
    }
    if center.hasRace { return Self.play(history.dropLast()) }
    for post in awaited {
      script.results["post \(post.label)"] = [
        "\(post.handledCount) handled", "\(post.failureCount) failed",
      ]
    }
    for entry in center.entries where entry.observer.kind == .stream {
      let (limit, isKeyed) = (
        entry.observer.isTimed ? .max : entry.capacity ?? .max, entry.observer.isKeyed
      )
      let kept = entry.unread.indices.filter { index in
        entry.unread[index...].count { !isKeyed || $0.key == entry.unread[index].key } <= limit
      }
      script.results["stream #\(entry.observer.id)"] = kept.map { entry.unread[$0].description }
    }
    (script.placesReached, script.putOffCount) = (center.placesReached, center.nesting.putOffCount)
    (script.features, script.postCount) = (center.features, center.postCount)
    return script
  }

  func take(_ step: Step, after label: Label) {
    guard allows(step, in: []) else { return }
    runPool()
    func end(where isPicked: (Entry) -> Bool) { entries.filter(isPicked).forEach(self.end) }
    switch step {
    case .add(let observer): add(observer)
    case .post(let post): self.post(post, label.causing(post))
    case .postFromAnotherThread(let post):
      here = nil
      self.post(post, label.causing(post))
      here = .mainActor
    case .nested(let depth, let steps):
      nest(depth) { for step in steps { take(step, after: label) } }
    case .cancel(let id):
      end { $0.hasToken && $0.observer.id == id && $0.observer.hasToken }
    case .dropToken(let id):
      end { $0.hasToken && $0.observer.id == id && $0.observer.hasToken && $0.owner == nil }
    case .removeObserver(let owner): end { $0.owner === object(owner) }
    case .unsubscribeAll(let screen):
      end { $0.owner === object(.screen(screen)) && $0.observer.kind == .subscription }
    case .release(let owner): release(owner)
    case .releaseSender(let sender): release(sender: sender)
    case .removeTask(let name, let topic):
      end { $0.observer.taskName == name && $0.observer.topic == .one(topic) }
    case .cancelPendingRuns(let topic): cancelPendingRuns(topic: topic)
    case .removeLastValue(let topic):
      note("removed \(lastValues.removeValue(forKey: topic)?.label.description ?? "nothing")")
    case .countObservers(let topic):
      note(
        "counted \(listeners(of: topic).count { $0.isActive && $0.isListed && $0.isOwnerAlive })"
      )
    case .pause(let owner): object(owner).isPaused = true
    case .resume(let owner): resume(object(owner))
    case .flushToken(let id):
      for entry in entries
      where entry.hasToken && entry.observer.id == id && entry.observer.hasToken {
        flushToken(of: entry)
      }
    case .advanceClock(let milliseconds):
      now += milliseconds
      releaseTimedCalls(dueBy: now)
    case .run(let place): run(place)
    case .finish(let place):
      run(place)
      guard let call = suspendedCall(at: place) else { return }
      here = place
      finish(call)
      here = .mainActor
      run(place)
    case .begin, .blockingFlush: preconditionFailure("A handler doesn't wait.")
    }
    runPool()
  }

  /// Leaves out the steps whose outcome depends on a race that the rules leave open.
  private func allows(_ step: Step, in history: [Step]) -> Bool {
    switch step {
    // A lane holds its actor while it waits for its turn there.
    case .release(.actor(let number)):
      !calls.contains { $0.entry.lane == .actor(number) } && !ownsTask(.actor(number))
    // Whether a dead owner's task takes a turn in its list depends on who noticed the death first.
    case .release(let owner): !ownsTask(owner)
    // A queued call keeps its sender.
    case .countObservers(let topic): listeners(of: topic).allSatisfy { $0.sender?.isAlive != false }
    // It releases timed calls again whenever it has seen the work before them end.
    case .begin(.untilIdle): !history.contains(where: \.addsTimedObserver)
    // Any other call would keep it from returning.
    case .blockingFlush:
      calls.allSatisfy {
        $0.entry.lane == .mainActor && !$0.entry.observer.isAsync
          && $0.entry.observer.taskName == nil
      }
    default: true
    }
  }

  private func ownsTask(_ owner: Owner) -> Bool {
    entries.contains { $0.observer.taskName != nil && $0.observer.owner == owner }
  }

  private func listeners(of topic: Int) -> [Entry] {
    entries.filter { $0.observer.topics?.contains(topic) == true }
  }

  private func suspendedCall(at place: Place) -> Call? {
    calls.filter { $0.hasStarted && $0.entry.lane == place }.min {
      $0.entry.number < $1.entry.number
    }
  }

  private func run(_ place: Place) {
    repeat {
      // The lane goes on while the pool skips a task, whose successor may or may not be in time.
      let before = calls.filter { $0.entry.lane == place && isInLine($0) }
      runPool()
      let newcomer = firstInLine { call in
        call.entry.lane == place && !before.contains { $0 === call }
      }
      // An async handler's calls come into line one after another, with no need of the pool.
      let rivals =
        before
        + calls.filter { call in
          call.entry.observer.isAsync && call.entry.observer.taskName == nil && call.deadline == nil
            && before.contains { $0.entry.mailbox === call.entry.mailbox }
        }
      if place != .pool, let newcomer, rivals.contains(where: { $0.place > newcomer.place }) {
        hasRace = true
      }
    } while startFirst(where: { $0.entry.lane == place })
  }

  /// The pool runs as soon as it can.
  func runPool() {
    guard here != .pool else { return }
    startedBeforePool = Set(calls.filter(\.hasStarted))
    while startFirst(where: { call in
      call.entry.lane == .pool && !(call.entry.observer.taskName != nil && call.delivery.isPosting)
        && !visited.contains { $0 === call.entry.mailbox }
    }) {}
  }
}

extension Step {
  fileprivate var addsTimedObserver: Bool {
    if case .nested(_, let steps) = self { return steps.contains(where: \.addsTimedObserver) }
    guard case .add(let observer) = self else { return false }
    return observer.isTimed || observer.reactions.contains(where: \.addsTimedObserver)
  }
}
