// Whether the call of a registration that has accepted a post runs now or is queued. The caller has a use of
// the registration.

extension Dispatcher {
  @inline(__always)
  func callIfPlain(
    _ registration: Registration,
    with payload: some Sendable,
    _ post: inout Post
  ) -> Bool {
    guard !post.options.isWatched, !post.hasOpenCall else { return false }
    return registration.traits.contains(.sticky)
      ? callIfPlainAndSticky(registration, with: payload, &post)
      : callIfPlain(registration, with: payload, &post) { true }
  }

  @inline(__always)
  func callIfPlain(
    _ registration: Registration,
    with payload: some Sendable,
    _ post: inout Post,
    startsCall: () -> Bool
  ) -> Bool {
    registration.callIfPlain(payload, unless: .none, on: post.thread) {
      guard post.thread.isOnMainQueue, post.queuedRank == nil, isMainLaneEmpty else { return false }
      post.mainHorizon = post.mainHorizon ?? 0
      return true
    } startsCall: {
      startsCall()
    } onError: {
      reportFailure(of: registration, $0, in: post)
    }
  }

  @inline(__always)
  func call(
    _ registration: Registration,
    with payload: some Sendable,
    _ sticky: StickyTicket?,
    _ post: inout Post
  ) {
    if registration.traits.contains(.exclusive) {
      callOneAtATime(registration, with: payload, sticky, &post)
    } else {
      callOrQueue(registration, with: payload, sticky, &post)
    }
  }

  @inline(never)
  func callOrQueue(
    _ registration: Registration,
    with payload: some Sendable,
    _ sticky: StickyTicket?,
    _ post: inout Post
  ) {
    guard registration.role != .task || post[listOf: registration] != .stopped else {
      return post.note(.init(skipping: registration), at: registration)
    }
    if _slowPath(registration.place.owner.ifSome { $0.isDiverted } == true),
      divert(payload, for: registration, sticky, &post)
    {
      return
    }
    guard canRunNow(registration, &post) else {
      return enqueue(payload, for: registration, sticky, &post)
    }
    post.submitCall(in: self)
    guard registration.stillWants(payload, (post.key, post.options.senderKey, sticky)) else {
      return post.note(.init(skipping: registration), at: registration)
    }
    let outcome: Registration.Outcome = registration.call(payload, sticky, by: .caller)
    if case .completed = outcome, !post.options.isWatched, !registration.isStream { return }
    record(outcome, of: registration, with: payload, &post)
  }

  @inline(never)
  private func record(
    _ outcome: Registration.Outcome,
    of registration: Registration,
    with payload: some Sendable,
    _ post: inout Post
  ) {
    post.note(.init(outcome, of: registration), at: registration)
    if outcome.isHandled { post.options.receipt.value?.noteHandled() }
    switch outcome {
    case .completed: break
    case .skipped:
      if registration.role == .task, !registration.isActive {
        offerToSuccessor(post.event(of: payload), of: registration, &post)
      }
    case .failed(let error):
      if registration.task?.stopsList == true { post[listOf: registration] = .stopped }
      let receipts: [Receipt] = post.options.receipt.value.map { [$0] } ?? []
      registration.fail(with: error, post.key, receipts, self, origin: post.options.origin)
    }
    if registration.isStream { checkUserInfo(of: payload, for: registration, &post) }
  }

  @inline(__always)
  private func canRunNow(_ registration: Registration, _ post: inout Post) -> Bool {
    let isTask: Bool = registration.role == .task
    guard !registration.traits.contains(.neverInline),
      !isTask || post[listOf: registration] != .queued,
      !registration.isOnMainActor
        || (post.thread.isOnMainQueue && isClearOnMainActor(registration, &post))
    else { return false }
    guard isTask, post[listOf: registration] == .notStarted else { return true }
    guard registration.task?.queue.isHeldElsewhere != true else { return false }
    post[listOf: registration] = .runningInline
    return true
  }

  /// Whether a post from the main actor may call a handler there, though other calls may be in line.
  @inline(never)
  private func isClearOnMainActor(_ registration: Registration, _ post: inout Post) -> Bool {
    let lane: Lane = scheduler.mainLane
    let horizon: UInt64 = post.mainHorizon ?? lane.horizon
    post.mainHorizon = horizon
    guard lane.backlog.count > 0 || post.queuedRank != nil else { return true }
    let isBehindHigherPriority: Bool = registration.rank < post.queuedRank ?? .min
    guard isBehindHigherPriority || lane.hasCall(forOwnerOf: registration, through: horizon),
      !lane.isInsideCall(toOwnerOf: registration), !registration.isOrphaned
    else { return true }
    guard post.options.isFoundationStyle else {
      post.queuedRank = post.queuedRank ?? registration.rank
      return false
    }
    post.submitCall(in: self)
    lane.runCalls(of: registration, through: horizon)
    return true
  }
}
