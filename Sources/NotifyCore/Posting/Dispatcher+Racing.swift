// Two threads are never in one sticky observer, or the call with the older value could finish last.

extension Dispatcher {
  /// Returns false, and does nothing, unless it is a plain handler that no other thread is in.
  @inline(never)
  func callIfPlainAndSticky(
    _ registration: Registration,
    with payload: some Sendable,
    _ post: inout Post
  ) -> Bool {
    guard registration.plainness(unless: .none) != nil else { return false }
    let (thread, version): (ThreadContext, Int64) = (post.thread, post.options.stickyVersion)
    @inline(__always)
    func call(_ extras: Registration.Extras) -> Bool {
      let wasHeld: Bool? = ifSome(extras.turnstile, keptBy: extras) { $0.enter(on: thread) } ?? true
      guard let wasHeld else { return false }
      let didCall: Bool = callIfPlain(registration, with: payload, &post) {
        ifSome(extras.stickyOrder, keptBy: extras) { $0.startCall(version) } != false
      }
      if !wasHeld { ifSome(extras.turnstile, keptBy: extras) { $0.exit(on: thread) } }
      return didCall
    }
    return registration.storedExtras.ifSome(call) == true
  }

  @inline(never)
  func callOneAtATime(
    _ registration: Registration,
    with payload: some Sendable,
    _ sticky: StickyTicket?,
    _ post: inout Post
  ) {
    @inline(__always)
    func call() { callOrQueue(registration, with: payload, sticky, &post) }
    // Otherwise its lane sees to that, and a post need only stay behind its replay.
    let runsOnAnyThread: Bool =
      !registration.isOnMainActor && !registration.traits.contains(.neverInline)
    if registration.role == .task {
      guard post[listOf: registration].mayRunInline else { return call() }
      if registration.task?.queue.hold(call) == false {
        enqueue(payload, for: registration, sticky, &post)
      }
      return
    }
    @inline(__always)
    func passTurnstile(of extras: Registration.Extras) {
      guard let turnstile = extras.turnstile, runsOnAnyThread || turnstile.isHeldElsewhere else {
        return call()
      }
      post.submitCall(in: self)
      guard !turnstile.hold(on: post.thread, call) else { return }
      leave(payload, at: turnstile, for: registration, sticky, &post)
    }
    registration.storedExtras.ifSome(passTurnstile)
  }

  @inline(never)
  private func leave(
    _ payload: some Sendable,
    at turnstile: Turnstile,
    for registration: Registration,
    _ sticky: StickyTicket?,
    _ post: inout Post
  ) {
    post.note(.held, at: registration)
    let kept: KeptCall = .init(with: payload, for: registration, &post, in: self)
    turnstile.leave(scheduler.work.enter(), sticky: !post.options.isAwaited ? sticky : nil) {
      [self] in
      kept.resume { payload, post in callOrQueue(registration, with: payload, sticky, &post) }
    }
  }
}
