// What becomes of a post at one registration, of any kind: whether it is for it, and whether its call
// runs now or is queued. The caller has a use of the registration.

extension Dispatcher {
  @inline(never)
  func offer<Payload: Sendable>(
    _ payload: Payload,
    to registration: Registration,
    _ post: inout Post
  ) {
    guard registration.isActive else { return offerToSuccessor(payload, of: registration, &post) }
    switch registration.role {
    case .forward:
      post.options.reach = .forwarded
      return
    case .keeper: return keep(payload, for: registration, &post)
    default: break
    }
    guard
      registration.storedExtras.ifSome({ admits(payload, to: registration, $0, &post) }) != false
    else { return }
    if registration.payloadType == Payload.self {
      accept(payload, for: registration, &post)
    } else {
      convert(post.event(of: payload), to: registration.payloadType, for: registration, &post)
    }
  }

  /// Whether the post is from the registration's sender.
  @inline(__always)
  private func admits(
    _ payload: some Sendable,
    to registration: Registration,
    _ extras: Registration.Extras,
    _ post: inout Post
  ) -> Bool {
    guard let filter = extras.senderFilter else { return true }
    // The post came by its sender's address, which two living objects can't share.
    if let sender = registration.sender,
      post.livingSender == ObjectIdentifier(sender) || sender.isOfLivingObject
    {
      post.livingSender = ObjectIdentifier(sender)
      return true
    }
    post.submitBlock()
    guard filter.isForObject else { return filter.matches(post.event(of: payload).object) }
    registry.removeOrphan(registration)
    return false
  }

  @inline(never)
  private func offerToSuccessor(
    _ payload: some Sendable,
    of registration: Registration,
    _ post: inout Post
  ) {
    if registration.versions != nil {
      registration.withCurrentVersion { offer(payload, to: $0, &post) }
    }
  }

  @inline(never)
  private func convert<Payload: Sendable>(
    _ event: NotifyEvent,
    to _: Payload.Type,
    for registration: Registration,
    _ post: inout Post
  ) {
    if Payload.self == NotifyEvent.self { return accept(event, for: registration, &post) }
    post.submitBlock()
    if let payload: Payload = registration.payload(of: event, reporter: self) {
      accept(payload, for: registration, &post)
    }
  }

  /// `payload` is of the registration's type.
  @inline(__always)
  private func accept<Payload: Sendable>(
    _ payload: Payload,
    for registration: Registration,
    _ post: inout Post
  ) {
    var sticky: StickyTicket?
    let isAccepted: Bool? = registration.storedExtras.ifSome { extras in
      guard passesFilter(of: registration, extras, payload, &post),
        isFirstOfSuccession(extras, &post)
      else { return false }
      sticky = extras.stickyOrder?.ticket(for: post.options.stickyVersion)
      guard let group = extras.group else { return true }
      pass(payload, from: registration, to: group, sticky, &post)
      return false
    }
    if isAccepted != false { call(registration, with: payload, sticky, &post) }
  }

  /// Passes what one topic of an `anyOf` has heard to the handler of them all.
  @inline(never)
  private func pass(
    _ payload: some Sendable,
    from member: Registration,
    to group: Registration,
    _ sticky: StickyTicket?,
    _ post: inout Post
  ) {
    var event: NotifyEvent = post.event(of: payload)
    if let admission = member.extras?.admission {
      post.submitBlock()
      guard !member.isKnownOrphaned(),
        let admitted = admission.admit(
          event,
          { report(.payloadMismatch, event.key, "The observer at \(member.location) \($0)") }
        )
      else { return }
      event = admitted
    }
    guard group.isActive, let extras = group.extras, passesFilter(of: group, extras, event, &post),
      isFirstOfSuccession(extras, &post)
    else { return }
    call(group, with: event, sticky, &post)
  }

  @inline(__always)
  private func isFirstOfSuccession(_ extras: Registration.Extras, _ post: inout Post) -> Bool {
    guard let succession = extras.succession, succession.spansLists.value else { return true }
    guard post.successions?.contains(where: { $0 === succession }) != true else { return false }
    if post.successions?.append(succession) == nil { post.successions = [succession] }
    return true
  }

  /// A dead owner's filter doesn't run.
  @inline(__always)
  private func passesFilter(
    of registration: Registration,
    _ extras: Registration.Extras,
    _ payload: some Sendable,
    _ post: inout Post
  ) -> Bool {
    guard let filter = extras.filter else { return true }
    post.submitBlock()
    return !registration.isKnownOrphaned() && filter.accepts(payload)
  }

  @inline(__always)
  private func call(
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

  func callOrQueue(
    _ registration: Registration,
    with payload: some Sendable,
    _ sticky: StickyTicket?,
    _ post: inout Post
  ) {
    let task: TaskSettings? = registration.task
    if let task, case .stopped = post[listOf: task] { return }
    guard canRunNow(registration, as: task, &post) else {
      return enqueue(payload, for: registration, sticky, &post)
    }
    post.submitBlock()
    guard registration.stillWants(payload, from: post.options.senderKey, sticky) else { return }
    defer { if registration.isStream { checkUserInfo(of: payload, for: registration, &post) } }
    switch registration.call(payload, sticky, by: .caller) {
    case .completed: post.options.receipt?.noteHandled()
    case .skipped:
      if !registration.isActive {
        offerToSuccessor(post.event(of: payload), of: registration, &post)
      }
    case .failed(let error):
      if let task, task.stopsList { post[listOf: task] = .stopped }
      post.options.receipt?.noteHandled()
      registration.fail(with: error, post.key, post.options.receipt.map { [$0] } ?? [], self)
    }
  }

  @inline(__always)
  private func canRunNow(
    _ registration: Registration,
    as task: TaskSettings?,
    _ post: inout Post
  ) -> Bool {
    if let task, case .queued = post[listOf: task] { return false }
    guard !registration.traits.contains(.neverInline),
      !registration.isOnMainActor || (post.isOnMainActor && isClearOnMainActor(registration, &post))
    else { return false }
    guard let task, case .notStarted = post[listOf: task] else { return true }
    guard !task.queue.isHeldElsewhere else { return false }
    post[listOf: task] = .runningInline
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
    post.submitBlock()
    lane.runCalls(of: registration, through: horizon)
    return true
  }
}
