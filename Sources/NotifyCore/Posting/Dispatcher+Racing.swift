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
    let left: LeftCall = .init(of: registration, contents(of: payload, for: registration, &post))
    let kept: KeptPostOptions = .init(
      PostOptions(receipt: post.options.receipt, priority: post.options.priority),
      event: nil,
      in: scheduler
    )
    turnstile.leave(scheduler.work.enter(), sticky: !post.options.isAwaited ? sticky : nil) {
      [self, key = post.key, sender = post.options.senderKey] in
      kept.withOptions { options in
        var options: PostOptions = options
        options.senderKey = sender
        // Swift 6.3 doesn't always open an existential that is read from a variable.
        let payload: any Sendable = left.contents.payload
        // This may be a thread of the center's own, which must not free the main actor's owners.
        let hold: Owner.Hold? = registration.owner?.hold(for: .center)
        Post.perform(in: self, to: key, options, on: .current) {
          callOrQueue(registration, with: payload, sticky, &$0)
        }
        _fixLifetime(hold)
      }
    }
  }
}

/// Keeps a post's use of a registration, and its payload, for the thread to which it leaves its call.
private final class LeftCall {
  private(set) var contents: Call.Contents
  private let registration: Registration

  init(of registration: Registration, _ contents: Call.Contents) {
    (self.registration, self.contents) = (registration, contents)
    _ = registration.beginUse()
  }

  deinit {
    contents.release(for: registration)
    registration.endUse()
  }
}
