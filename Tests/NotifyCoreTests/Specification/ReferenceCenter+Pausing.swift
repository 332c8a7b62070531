// Pauses, and a token's flush. A history takes these steps on the main actor.

extension ReferenceCenter {
  /// Returns false if the entry isn't paused.
  func pause(_ delivery: Delivery, for entry: Entry, isStandIn: Bool = false) -> Bool {
    guard entry.isPaused else { return false }
    features.insert("paused")
    // If its owner dies, a sweep frees it.
    placesReached[delivery.label, default: []].insert(.pool)
    if entry.claimsWhenQueued, !isStandIn { entry.isSpent = true }
    // No wait knows of it.
    let call = Call(
      entry,
      Delivery(delivery.label, topic: delivery.topic, version: delivery.version),
      place: 0
    )
    call.delivery.sender = delivery.sender
    let earlier = pausedCalls.filter { $0.entry === entry && $0.key == call.key && $0.isBuffered }
    call.isStandIn = isStandIn
    if entry.capacity != nil, entry.heir == nil, !isStandIn {
      call.isBuffered = enterBuffer(call, newestOfKey: earlier.last?.delivery.version)
      guard call.isBuffered || earlier.isEmpty else { return true }
    }
    pausedCalls.append(call)
    if call.isBuffered, earlier.count == entry.capacity {
      pausedCalls.removeAll { $0 === earlier[0] }
      features.insert("replaced in a pause")
    }
    return true
  }

  func resume(_ owner: Object) {
    owner.isPaused = false
    // Its caller holds it.
    owner.runningCalls += 1
    defer { owner.runningCalls -= 1 }
    sendOn(pausedCalls.filter { $0.entry.owner === owner }, isHastened: false)
  }

  /// A replaced observer's token has its own calls, and those that are ahead of them in their mailbox.
  func flushToken(of entry: Entry) {
    func own(_ calls: [Call]) -> [Call] {
      let waiting = calls.filter {
        $0.entry.latest === entry.latest && !$0.hasStarted && !$0.entry.hasEnded
      }
      guard entry.heir != nil else { return waiting }
      if waiting.contains(where: { $0.entry !== entry }) { hasRace = true }
      return waiting.filter { $0.entry === entry }
    }
    guard !entry.hasEnded else { return }
    // The calls that a resume has yet to make for the posting thread are in no line here.
    if entry.owner?.isCatchingUp == true, !entry.hasLane { hasRace = true }
    func hastenQueuedCalls() {
      for call in own(calls) where call.deadline != nil { releaseEarly(call) }
      let mailboxes = entries.filter { mailbox in
        own(calls).contains { $0.entry.mailbox === mailbox }
      }
      // A handler that runs for one may change the calls of the next.
      if mailboxes.count > 1, own(calls).contains(where: { !$0.entry.observer.reactions.isEmpty }) {
        hasRace = true
      }
      for mailbox in mailboxes { hasten(own(calls).filter { $0.entry.mailbox === mailbox }) }
    }
    hastenQueuedCalls()
    sendOn(own(pausedCalls), isHastened: true)
    if entry.observer.isConfined, entry.observer.hearsEvenPostsOnly || entry.observer.isKeyed {
      hastenQueuedCalls()
    }
  }

  private func hasten(_ picked: [Call]) {
    for call in picked { (call.isHastened, call.isSettled) = (true, true) }
    if !picked.isEmpty { features.insert("hastened") }
    visiting(picked) { open in
      for call in picked.sorted(by: { $0.place < $1.place })
      where open.contains(call) && isWaiting(call) {
        guard runHere(call) else { break }
      }
    }
  }

  private func sendOn(_ paused: [Call], isHastened: Bool) {
    guard let owner = paused.first?.entry.owner else { return }
    features.insert("resumed")
    pausedCalls.removeAll(where: paused.contains)
    for call in paused where call.entry.hasLane {
      (call.isBuffered, call.isHastened, call.place) = (false, isHastened, next())
      call.firstPlace = call.place
      if call.isStandIn { calls.append(call) } else { queue(call) }
    }
    // Inside an outer round, some may be left to the pool.
    let catchesUp = paused.contains { !$0.entry.hasLane }
    if catchesUp, owner.isCatchingUp { hasRace = true }
    if catchesUp { owner.isCatchingUp = true }
    visiting(paused) { open in
      func runInLane(_ call: Call) {
        guard open.contains(call) else { return }
        if isHastened, isWaiting(call) { _ = runHere(call) }
        guard !isHastened else { return }
        while let first = calls.filter({ isInSameLine($0, as: call) && $0.place <= call.place })
          .min(by: { $0.place < $1.place }), runHere(first)
        {}
      }
      for call in paused { call.entry.hasLane ? runInLane(call) : runInPlace(call) }
      if catchesUp { owner.isCatchingUp = false }
    }
  }

  /// `body` gets those that can run on the main actor. The pool leaves them alone meanwhile.
  private func visiting(_ picked: [Call], _ body: ([Call]) -> Void) {
    let anywhere = picked.filter { call in
      call.entry.hasLane && call.entry.lane == .pool
        && !visited.contains { $0 === call.entry.mailbox }
        && call.entry.observer.place == .postingThread
    }
    // Which of several that have shared a mailbox decides where they may run, the rules leave open.
    if picked.contains(where: { call in
      call.entry.lane == .pool
        && Set(
          entries.filter { $0.mailbox === call.entry.mailbox }.map {
            [$0.observer.place == .pool, $0.hasLane]
          }
        ).count > 1
    }) {
      hasRace = true
    }
    visited += anywhere.map(\.entry.mailbox)
    body(anywhere + picked.filter { $0.entry.lane == .mainActor })
    visited.removeLast(anywhere.count)
  }

  private func isWaiting(_ call: Call) -> Bool { calls.contains(call) && isInLine(call) }

  private func isInSameLine(_ other: Call, as call: Call) -> Bool {
    guard isInLine(other), other.entry.owner === call.entry.owner else { return false }
    return call.entry.lane == .pool
      ? other.entry.mailbox === call.entry.mailbox
      : other.entry.lane == .mainActor && !other.entry.hasEnded
  }

  /// False if it is async, or the caller is inside one of its handler's queued calls.
  private func runHere(_ call: Call) -> Bool {
    guard call.isSynchronous || call.entry.hasEnded,
      !calls.contains(where: {
        $0.hasStarted && $0.isSynchronous && $0.entry.mailbox === call.entry.mailbox
      })
    else { return false }
    noteRaceWithPool()
    defer { noteRaceWithPool() }
    return startFirst(isVisiting: true) { $0 === call }
  }

  /// Meanwhile the pool may or may not end an observation, or pass a list's turn on.
  private func noteRaceWithPool() {
    let rival = firstInLine { call in
      call.entry.lane == .pool && !visited.contains { $0 === call.entry.mailbox }
        && (call.entry.observer.isOnce || call.entry.observer.taskName != nil)
    }
    if rival != nil { hasRace = true }
  }

  /// For a handler on the posting thread.
  private func runInPlace(_ call: Call) {
    noteRaceWithPool()
    let isOutermost = !nesting.hasPutOffPosts
    guard begin(call) else { return }
    conclude(call.entry, call.delivery)
    if isOutermost { deliverPutOffPosts() }
  }
}
