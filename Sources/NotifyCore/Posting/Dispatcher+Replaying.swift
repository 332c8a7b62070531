// A replay is a post of a sticky topic's last value, to one new observer.

extension Dispatcher {
  func replay(_ key: TopicKey, to registration: Registration, opening gate: ReplayGate) {
    gate.open {
      guard let last = stickyValues.value(of: key) else { return }
      replay(last.event, to: registration, PostOptions(stickyVersion: last.version))
    }
  }

  /// Leaves a post that races the replay to the replaying thread. False if it should go ahead.
  @inline(never)
  func leave(
    _ event: NotifyEvent,
    at gate: ReplayGate,
    for registration: Registration,
    _ post: inout Post
  ) -> Bool {
    let kept: KeptPostOptions = .init(
      PostOptions(stickyVersion: post.options.stickyVersion, receipt: post.options.receipt),
      event: event,
      in: scheduler
    )
    return gate.leave(isSticky: post.options.stickyVersion != 0) { [self] in
      kept.withOptions { replay(event, to: registration, $0) }
    }
  }

  private func replay(_ event: NotifyEvent, to registration: Registration, _ options: PostOptions) {
    asPost(of: event, options) { self.deliver(event, to: [registration], $0) }
  }
}
