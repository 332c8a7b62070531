// Two threads are never in one sticky observer, or the call with the older value could finish last.

extension Dispatcher {
  @inline(never)
  func callOneAtATime(
    _ registration: Registration,
    with payload: some Sendable,
    _ sticky: StickyTicket?,
    _ post: inout Post
  ) {
    func call() { callOrQueue(registration, with: payload, sticky, &post) }
    // Otherwise its lane sees to that, and a post need only stay behind its replay.
    let runsOnAnyThread: Bool =
      !registration.isOnMainActor && !registration.traits.contains(.neverInline)
    if let task = registration.task {
      guard post[listOf: task].mayRunInline else { return call() }
      if !task.queue.hold(call) { enqueue(payload, for: registration, sticky, &post) }
    } else if let turnstile = registration.extras?.turnstile,
      runsOnAnyThread || turnstile.isHeldElsewhere
    {
      post.submitBlock()
      if !turnstile.hold(call) { leave(payload, at: turnstile, for: registration, sticky, &post) }
    } else {
      call()
    }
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
    turnstile.leave(scheduler.work.enter(), sticky: post.options.receipt == nil ? sticky : nil) {
      [self, key = post.key, sender = post.options.senderKey] in
      kept.withOptions { options in
        var post: Post = .init(to: key, options)
        post.options.senderKey = sender
        // Swift 6.3 doesn't always open an existential that is read from a variable.
        let payload: any Sendable = left.contents.payload
        // This may be a thread of the center's own, which must not free the main actor's owners.
        let hold: Owner.Hold? = registration.owner?.hold(for: .center)
        callOrQueue(registration, with: payload, sticky, &post)
        post.end()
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
