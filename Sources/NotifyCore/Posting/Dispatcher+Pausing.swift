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
    guard registration.isPausable, !post.options.isPastPause, let owner = registration.owner,
      let pause = owner.pause
    else { return false }
    post.submitCall(in: self)
    if owner.isPaused {
      guard !registration.isKnownOrphaned() else {
        post.note(.ownerIsGone, at: registration)
        return true
      }
      post.note(.paused, at: registration)
      let contents: Call.Contents = pausedContents(of: payload, for: registration)
      if let isNewBacklog = pause.add(
        contents,
        for: registration,
        context(for: registration, &post),
        sticky
      ) {
        if registration.claimsWhenQueued { registry.unlinkSoon(registration) }
        if isNewBacklog { reportBacklog(at: registration, post.key) }
        checkUserInfo(of: payload, for: registration, &post)
        return true
      }
    }
    guard !registration.mayBeQueued, pause.turnstile.isHeldElsewhere else {
      pause.endDiversionIfOver(for: owner)
      return false
    }
    leave(payload, at: pause.turnstile, isPastPause: true, for: registration, sticky, &post)
    return true
  }

  private func pausedContents<Payload: Sendable>(
    of payload: Payload,
    for registration: Registration
  ) -> Call.Contents {
    var extras: Call.Contents.Extras = .init(taskLocals: scheduler.currentTaskLocals)
    extras.key = registration.extras?.buffering?.value.keys?.key(of: payload)
    if registration.traits.contains(.confined) {
      extras.payloadHold = MainActorHold(ofValueOnMainActor: payload)
    }
    if registration.mayBeQueued {
      extras.onward = (
        registration.route?.lane ?? scheduler.mainLane, registration.route, .init(for: registration)
      )
    }
    guard var event = exactly(payload, as: NotifyEvent.self) else {
      return Call.Contents(payload: payload, extras: Box(extras))
    }
    extras.partedSender = event.partFromSender().map(Box.init)
    return Call.Contents(payload: event, extras: Box(extras))
  }
}
