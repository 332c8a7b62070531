// Paused calls go on in one locked step, so that no later post can overtake them. The caller then makes those
// that it can, in the order of their posts.

extension Pause {
  /// A lane that paused calls have gone on in.
  private struct Stop {
    let visit: Visit
    let change: Lane.Change
    /// A flushed observation's calls that were there already.
    let earlierCalls: [Call]
  }

  /// `actor` is the caller's.
  func resume(_ owner: Owner, on actor: (any Actor)?) {
    sendOnCalls(of: owner, on: actor, hastening: nil) {
      $0.waitingCalls.sorted { $0.place < $1.place }
    }
  }

  /// It ends the pause, unless it is for one observation's flush.
  func sendOnCalls(
    of owner: Owner,
    on actor: (any Actor)?,
    hastening target: Registration?,
    _ pick: (inout Line) -> [Call]
  ) {
    guard let center else { return }
    func isOwn(_ registration: Registration) -> Bool {
      target.map { $0 === registration } ?? (registration.owner === owner)
    }
    var (calls, stops): ([Call], [Stop]) = ([], [])
    lane.update { line in
      for paused in pick(&line) {
        calls.append(sendOn(paused, in: center, isHastened: target != nil))
        line.withdraw(paused)
      }
      // So that the line lets go of them.
      _ = line.first()
      stops = Dictionary(grouping: calls) { ObjectIdentifier($0.lane) }.values.compactMap {
        Self.enterLane(with: $0, hastening: target)
      }
      if target == nil { owner.isPaused = false }
    }
    for call in stops.flatMap({ $0.visit.lane.complete($0.change) }) { call.conclude() }
    var open: [ObjectIdentifier: Visit] = [:]
    for visit in stops.map(\.visit) where visit.canRunCalls(on: actor, of: isOwn) {
      open[ObjectIdentifier(visit.lane)] = visit
      if target == nil, visit.lane.takesFollowers {
        visit.lane.change { $0.separate($0.waitingCalls, by: isOwn) }
      }
    }
    for call in stops.flatMap(\.earlierCalls) + calls {
      let visit: Visit? = open[ObjectIdentifier(call.lane)]
      if target == nil { visit?.runCalls(ofOwnerOf: call) } else { visit?.run([call]) }
    }
    for stop in stops { stop.visit.end() }
    isCatchingUpElsewhere(for: owner)
  }

  /// They are all of one lane.
  private static func enterLane(with calls: [Call], hastening target: Registration?) -> Stop? {
    guard let lane = calls.first?.lane else { return nil }
    var (visit, earlierCalls): (Visit?, [Call]) = (nil, [])
    let change: Lane.Change = lane.beginChange { line in
      // More may have been queued since the flush looked here, and the paused ones must not overtake those.
      if let target {
        earlierCalls = line.hastenCalls(of: target, through: calls.last?.route?.mailbox)
      }
      for call in calls {
        lane.backlog.addUnreported()
        if call.needsMainQueue { lane.asyncCount.add(1) }
        line.add(call, through: call.mailbox)
      }
      line.widenHorizons()
      visit = Visit(
        to: lane,
        &line,
        runsAnywhere: calls.allSatisfy { $0.route?.runsAnywhere == true }
      )
    }
    return visit.map { Stop(visit: $0, change: change, earlierCalls: earlierCalls) }
  }

  /// The call that goes on for a paused one.
  private func sendOn(_ paused: Call, in center: any Reporter, isHastened: Bool) -> Call {
    var contents: Call.Contents = paused.takeContents()
    var extras: Call.Contents.Extras = contents.extras?.value ?? .init()
    if let sender = extras.partedSender.take()?.value, var event = contents.payload as? NotifyEvent
    {
      event.rejoin(sender)
      contents.payload = event
    }
    let registration: Registration = paused.registration
    if registration.traits.contains(.fromSender) { extras.sender = paused.mailbox }
    (contents.center, contents.extras) = (center, Box(extras))
    let (route, isStandIn): (Route?, Bool) = (extras.onward?.route, extras.screen != nil)
    let takesTurns: Bool = registration.traits.contains(.async) && !isStandIn
    let call: Call = .init(
      of: registration,
      in: extras.onward?.lane ?? scheduler.mainLane,
      work: WorkEntry(
        count: scheduler.work.enter(),
        turnTaker: takesTurns ? route?.mailboxID : nil
      ),
      contents,
      paused.context,
      paused.sticky,
      route: route
    )
    (call.tether, call.hasEnteredBuffer, call.isHastened) = (
      paused.tether.take(), paused.hasEnteredBuffer, isHastened
    )
    call.isStandIn = isStandIn
    return call
  }
}
