extension Dispatcher {
  func pause(_ object: AnyObject) {
    let binding: Owner.Binding = MainQueue.isCurrent ? .addedOnMainActor : .none
    registry.write { state, _ in
      guard let owner = state.owners.record(of: object, binding) else { return }
      if owner.pause == nil { owner.pausedCalls = Pause(in: scheduler, of: self) }
      owner.pause?.begin(for: owner)
    }
  }

  /// `actor` is the caller's.
  func resume(_ object: AnyObject, on actor: (any Actor)?) {
    guard let owner = registry.withState({ state, _ in state.owners[SenderKey(object)] }),
      owner.isPaused
    else { return }
    owner.pause?.resume(owner, on: actor)
    registry.withState { state, _ in state.owners.removeIfUnused(owner) }
    _fixLifetime(object)
  }

  /// For a registration whose owner is paused, or is catching up. Returns false if the call goes its usual way.
  @inline(never)
  func divert(
    _ payload: some Sendable,
    for registration: Registration,
    _ sticky: StickyTicket?,
    _ post: inout Post
  ) -> Bool {
    // A stand-in has come past the pause, if there was one at its post.
    guard registration.isPausable, !post.options.hasStandIn else { return false }
    post.submitCall(in: self)
    return keepPaused(payload, for: registration, sticky, &post)
      || queueBehindResumedCalls(payload, for: registration, sticky, &post)
  }

  /// Returns false unless the owner is paused. With `screen`, the call is a stand-in.
  func keepPaused<Payload: Sendable>(
    _ payload: Payload,
    for registration: Registration,
    _ sticky: StickyTicket?,
    screen: ((Call, Call.Contents) -> Void)? = nil,
    _ post: inout Post
  ) -> Bool {
    guard let owner = registration.owner, owner.isPaused, let pause = owner.pause else {
      return false
    }
    guard !registration.isKnownOrphaned() else {
      post.note(.ownerIsGone, at: registration)
      return true
    }
    post.note(.paused, at: registration)
    var extras: Call.Contents.Extras = .init(
      taskLocals: scheduler.currentTaskLocals,
      screen: screen
    )
    if screen == nil { extras.key = registration.key(of: payload) }
    if registration.traits.contains(.confined) {
      extras.payloadHold = MainActorHold(ofValueOnMainActor: payload)
    }
    if registration.mayBeQueued {
      let route: Route? = registration.route
      let ownRoute: Route? = registration.traits.contains(.hasMailbox) ? route : nil
      extras.onward = (route?.lane ?? scheduler.mainLane, ownRoute, .init(for: registration))
    } else {
      let route: Route = pause.routeForCatchingUp(of: registration)
      (extras.onward, extras.turnstile) = ((route.lane, route, nil), registration.extras?.turnstile)
    }
    var contents: Call.Contents = .init(payload: payload)
    if var event = exactly(payload, as: NotifyEvent.self) {
      extras.partedSender = event.partFromSender().map(Box.init)
      contents.payload = event
    }
    contents.extras = Box(extras)
    let context: CallContext = context(for: registration, &post)
    return finishQueueing(
      pause.add(contents, for: registration, context, sticky),
      payload,
      for: registration,
      &post
    )
  }

  /// For a handler on the posting thread, while another thread is making the calls that its owner has missed.
  private func queueBehindResumedCalls(
    _ payload: some Sendable,
    for registration: Registration,
    _ sticky: StickyTicket?,
    _ post: inout Post
  ) -> Bool {
    guard let owner = registration.owner, let pause = owner.pause,
      pause.isCatchingUpElsewhere(for: owner),
      !registration.mayBeQueued
    else { return false }
    post.note(.queued, at: registration)
    var contents: Call.Contents = contents(
      of: payload,
      under: registration.key(of: payload),
      for: registration,
      &post
    )
    var extras: Call.Contents.Extras = contents.extras?.value ?? .init()
    extras.turnstile = registration.extras?.turnstile
    contents.extras = Box(extras)
    let route: Route = pause.routeForCatchingUp(of: registration)
    let call: Call = .init(
      of: registration,
      in: route.lane,
      work: enterWork(behind: nil, for: registration, &post),
      contents,
      context(for: registration, &post),
      sticky,
      route: route
    )
    return finishQueueing(pause.addWhileCatchingUp(call), payload, for: registration, &post)
  }

  private func finishQueueing(
    _ intake: Pause.Intake,
    _ payload: some Sendable,
    for registration: Registration,
    _ post: inout Post
  ) -> Bool {
    guard case .taken(let isNewBacklog) = intake else { return false }
    if registration.claimsWhenQueued, !registration.isActive { registry.unlinkSoon(registration) }
    if isNewBacklog { reportBacklog(at: registration, post.key) }
    checkUserInfo(of: payload, for: registration, &post)
    return true
  }
}
