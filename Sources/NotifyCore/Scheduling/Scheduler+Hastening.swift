// `token.flush()`: one observation's calls go ahead of all others.

extension Scheduler {
  /// `actor` is the caller's. Ask during a use.
  func hastenCalls(of registration: Registration, on actor: (any Actor)?) {
    let route: Route? = registration.route
    // These come first, since a stand-in may yet put a call into the mailbox.
    if registration.traits.contains(.screened)
      || (route?.mailbox == nil && registration.mayBeQueued)
    {
      (route?.lane ?? mainLane).hasten(on: actor, runsAnywhere: false) {
        $0.separateCalls(of: registration)
      }
    }
    for route in route?.withEarlier ?? [] {
      guard let mailbox = route.mailbox else { continue }
      route.lane.hasten(on: actor, runsAnywhere: route.runsAnywhere) {
        mailbox.settleCalls(of: registration, in: &$0)
      }
    }
    registration.owner?.pause?.hastenCalls(of: registration, on: actor)
  }
}

extension Lane {
  fileprivate func hasten(
    on actor: (any Actor)?,
    runsAnywhere: Bool,
    _ pick: (inout Line) -> [Call]
  ) {
    var (calls, visit): ([Call], Visit?) = ([], nil)
    let dropped: [Call] = change { line in
      calls = pick(&line).sorted { $0.place < $1.place }
      for call in calls { line.hasten(call) }
      if !calls.isEmpty { visit = Visit(to: self, &line, runsAnywhere: runsAnywhere) }
    }
    for call in dropped { call.conclude() }
    if visit?.canRunCalls(on: actor) == true { visit?.run(calls) }
    visit?.end()
  }
}
