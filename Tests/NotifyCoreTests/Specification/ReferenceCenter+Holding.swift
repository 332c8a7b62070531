// What holds a queued call back: a time, or a limit on how many may wait.

extension ReferenceCenter {
  func queue(_ call: Call) {
    let entry = call.entry
    placesReached[call.delivery.label, default: []].insert(entry.isOwnerAlive ? entry.lane : .pool)
    if entry.observer.isDebounced, let owner = entry.owner {
      guard owner.isAlive, !owner.isAbandoned else { return }
      owner.debouncedCalls += 1
      call.keepsOwner = true
    }
    let earlier = companions(of: call)
    calls.append(call)
    if entry.observer.taskName != nil { return call.delivery.tasks.append(call) }
    call.arrival = next()
    // Nothing holds back or replaces a call that reaches a replaced observer late.
    guard entry.capacity != nil, entry.heir == nil else { return }
    let isKeyKnown = !earlier.isEmpty || now < entry.intervalEnds[call.key] ?? 0
    guard enterBuffer(call, newestOfKey: isKeyKnown ? entry.newestByKey[call.key] : nil) else {
      // A newer value stands in for it. If that has started, this one waits its turn to be skipped.
      return earlier.last { !$0.isSettled }.map { replace(call, with: $0) } ?? ()
    }
    if call.skipsStickyOrder { entry.newestByKey[call.key] = call.delivery.version }
    call.isBuffered = true
    let timed = earlier.first { $0.deadline != nil }
    guard !call.isHastened else {
      timed.map(releaseEarly)
      for call in companions(of: call) { call.isSettled = true }
      release(call)
      call.isSettled = true
      return
    }
    if case .debounced(let pause, let maxWait) = entry.observer.buffering {
      call.deadline = (now + pause, timed?.deadline?.limit ?? now + maxWait)
    } else if entry.observer.throttle != nil, timed != nil || isThrottled(call) {
      call.deadline = (0, .max)
      features.insert("throttled")
    } else {
      return release(call)
    }
    if let timed { replace(timed, with: call) }
    if call.isFlushed { releaseEarly(call) }
  }

  /// False if a newer sticky value has come before it. Timed keys each keep that order alone.
  func enterBuffer(_ call: Call, newestOfKey: Int?) -> Bool {
    let (entry, topic, version) = (call.entry, call.delivery.topic, call.delivery.version)
    guard entry.observer.isSticky, version > 0, !call.hasEnteredBuffer else { return true }
    if entry.observer.isKeyed, entry.observer.isTimed {
      guard version > newestOfKey ?? 0, version != entry.newestCalled[topic] else { return false }
      (entry.newestCalled[topic], call.skipsStickyOrder) = (
        max(version, entry.newestCalled[topic] ?? 0), true
      )
    } else {
      guard version > entry.newestKept[topic] ?? 0 else { return false }
      entry.newestKept[topic] = version
    }
    call.hasEnteredBuffer = true
    return true
  }

  /// When one call has waited as long as it may, all of its owner's debounced calls are made. A flush is due by `.max`.
  func releaseTimedCalls(dueBy time: Int) {
    if time == .max { for call in calls { call.isFlushed = true } }
    let overdue = calls.filter {
      $0.entry.observer.isDebounced
        && $0.deadline.map { $0.limit <= time && $0.limit < $0.pause } == true
    }
    for call in calls {
      guard let deadline = call.deadline else { continue }
      let isOverdue = overdue.contains {
        $0.entry.owner != nil && $0.entry.owner === call.entry.owner
      }
      let isEarly = time == .max || (isOverdue && call.entry.observer.isDebounced)
      guard isEarly || (min(deadline.pause, deadline.limit) <= time && !isThrottled(call)) else {
        continue
      }
      // What a timer drops is freed in the pool.
      for other in calls where other.entry === call.entry {
        placesReached[other.delivery.label]?.insert(.pool)
      }
      if isEarly { releaseEarly(call) } else { release(call) }
    }
  }

  /// A throttled call that was due already is still made.
  func releaseEarly(_ call: Call) {
    if call.entry.observer.throttle != nil {
      for call in companions(of: call) { call.isSettled = true }
    }
    release(call)
  }

  func noteStart(of call: Call) {
    let entry = call.entry
    guard !call.isStandIn, !entry.hasEnded else { return }
    entry.mailbox.furthestStarted = max(call.place, entry.mailbox.furthestStarted)
    guard call.isBuffered else { return }
    entry.waitingSince[call.key] = count
    entry.intervalEnds[call.key] = entry.observer.throttle.map { now + $0 }
  }

  /// Takes a call that waits for no time, and keeps the newest so many.
  private func release(_ call: Call) {
    (call.deadline, call.arrival) = (nil, next())
    let (entry, queued) = (call.entry, companions(of: call))
    entry.intervalEnds[call.key] = entry.observer.throttle.map { now + $0 }
    if queued.isEmpty { entry.waitingSince[call.key] = count }
    if isStarving(queued) { queued[0].isSettled = true }
    let newest = queued.filter { !$0.isSettled } + [call]
    guard newest.count > entry.capacity ?? .max else { return }
    if isInLine(newest[0]) { newest[1].firstPlace = newest[0].firstPlace }
    replace(newest[0], with: newest[1])
  }

  /// The others that wait under its key.
  private func companions(of call: Call) -> [Call] {
    calls.filter {
      $0.entry === call.entry && $0.key == call.key && $0.isBuffered && !$0.hasStarted
        && $0 !== call
    }
    .sorted { $0.arrival < $1.arrival }
  }

  /// Whether its interval is still running, or would begin only with a call that can't be replaced.
  private func isThrottled(_ call: Call) -> Bool {
    guard call.entry.observer.throttle != nil else { return false }
    let queued = companions(of: call)
    return now < call.entry.intervalEnds[call.key] ?? 0 || queued.contains(where: \.isSettled)
      || isStarving(queued)
  }

  /// Replacing can't starve a call: it stays once a later call has started ahead of it.
  private func isStarving(_ queued: [Call]) -> Bool {
    guard let first = queued.first, !first.isSettled else { return false }
    let entry = first.entry
    guard isInLine(first) else {
      return entry.waitingSince[first.key] ?? 0 < entry.mailbox.furthestStarted
    }
    let furthest =
      entry.lane == .pool ? entry.mailbox.furthestStarted : furthestStarted[entry.lane] ?? 0
    if first.firstPlace >= furthest, entry.lane != .pool,
      first.firstPlace < furthestOrphan[entry.lane] ?? 0
    {
      hasRace = true
    }
    return first.firstPlace < furthest
  }

  func letGo(_ call: Call) {
    guard call.keepsOwner, let owner = call.entry.owner else { return }
    call.keepsOwner = false
    owner.debouncedCalls -= 1
    guard owner.debouncedCalls > 0 else {
      owner.isAbandoned = false
      return
    }
    guard call.hasStarted, !owner.isHeldByProgram else { return }
    guard owner.runningCalls == 0 else {
      // The pool runs its lanes side by side, so this call may end before another has taken hold of the owner.
      let rivals = calls.filter {
        $0.entry.owner === owner && $0.hasStarted && !startedBeforePool.contains($0)
      }
      if here == .pool, rivals.count == owner.runningCalls { hasRace = true }
      return
    }
    owner.isAbandoned = true
    for call in calls
    where call.entry.owner === owner && call.deadline != nil && call.entry.observer.isDebounced {
      for other in calls where other.entry === call.entry {
        placesReached[other.delivery.label]?.insert(.pool)
      }
      let count = calls.count
      releaseEarly(call)
      // The pool makes that call, or drops the one that it replaces, and frees the owner at a time of its own.
      if call.entry.lane == .pool || calls.count < count { hasRace = true }
    }
    // Off the main actor, a hold that another of its handlers has left may pass for the program's.
    if entries.contains(where: { $0.owner === owner && $0.observer.place != .mainActor }),
      here != .mainActor
    {
      hasRace = true
    }
  }

  func passWaits(from call: Call, to heir: Call) {
    heir.waits.formUnion(call.waits)
    for flush in innerFlushes where flush.covered.contains(call) {
      flush.covered.insert(heir)
      if flush.excused.contains(call) { flush.excused.insert(heir) }
    }
  }

  private func replace(_ call: Call, with heir: Call) {
    passWaits(from: call, to: heir)
    heir.replaced += call.replaced + [call.delivery]
    remove(call)
  }

  func remove(_ call: Call) {
    calls.removeAll { $0 === call }
    call.delivery.tasks.removeAll { $0 === call }
    letGo(call)
  }
}
