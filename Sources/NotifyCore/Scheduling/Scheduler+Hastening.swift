// `token.flush()`: one observation's calls go ahead of all others.

extension Scheduler {
  /// `actor` is the caller's. Ask during a use.
  func hastenCalls(of registration: Registration, on actor: (any Actor)?) {
    hastenQueuedCalls(of: registration, on: actor)
    registration.owner?.pause?.hastenCalls(of: registration, on: actor)
    // For the calls that its stand-ins have become.
    if registration.traits.contains(.screened) { hastenQueuedCalls(of: registration, on: actor) }
  }

  private func hastenQueuedCalls(of registration: Registration, on actor: (any Actor)?) {
    guard let routes = registration.route?.withEarlier else {
      if registration.isOnMainActor {
        Route(to: mainLane, isOwnLane: false, through: nil, Buffering(), hold: nil).hastenCalls(
          of: registration,
          on: actor
        )
      }
      return
    }
    for route in routes { route.hastenCalls(of: registration, on: actor) }
  }
}

extension Route {
  /// Ask during a use.
  func hastenCalls(of registration: Registration, on actor: (any Actor)?) {
    var (calls, visit): ([Call], Visit?) = ([], nil)
    let dropped: [Call] = lane.change { line in
      calls = line.hastenCalls(of: registration, through: mailbox)
      if !calls.isEmpty { visit = Visit(to: lane, &line, runsAnywhere: runsAnywhere) }
    }
    for call in dropped { call.conclude() }
    if visit?.canRunCalls(on: actor, of: { $0 === registration }) == true { visit?.run(calls) }
    visit?.end()
  }
}

extension Line {
  /// Sends a registration's waiting calls ahead, and returns them in order. Ask during a use.
  mutating func hastenCalls(of registration: Registration, through mailbox: Mailbox?) -> [Call] {
    var calls: [Call] = mailbox?.settleCalls(of: registration, in: &self) ?? []
    let hasStandIns: Bool = registration.extras?.standInCount?.count.value ?? 0 > 0
    if mailbox == nil || hasStandIns {
      let handler: Recipient = .init(registration)
      separate(waitingCalls(including: handler)) { $0 === registration }
      calls += waitingCalls(including: handler).filter {
        $0.mailbox == nil && Recipient($0) == handler
      }
    }
    calls.sort { $0.place < $1.place }
    for call in calls { hasten(call) }
    return calls
  }
}
