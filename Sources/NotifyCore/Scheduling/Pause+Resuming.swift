// Paused calls go on in one locked step, so that no later post can overtake them. The caller then makes those
// that it can, in the order of their posts.

extension Pause {
  /// `actor` is the caller's.
  func resume(_ owner: Owner, on actor: (any Actor)?) {
    release(of: owner, on: actor, isHastening: false) {
      $0.waitingCalls.sorted { $0.place < $1.place }
    }
  }

  /// Lets one observation's calls go on, ahead of all others. Ask during a use.
  func hastenCalls(of registration: Registration, on actor: (any Actor)?) {
    guard let owner = registration.owner else { return }
    release(of: owner, on: actor, isHastening: true) {
      mailbox(of: registration)?.settleCalls(of: registration, in: &$0) ?? []
    }
  }

  private func release(
    of owner: Owner,
    on actor: (any Actor)?,
    isHastening: Bool,
    _ pick: (inout Line) -> [Call]
  ) {
    guard let center else { return }
    let round: Round = .init(for: self, isHastening: isHastening)
    var changes: [(Lane, Lane.Change)] = []
    var takeTurn: (() -> Void)?
    lane.update { line in
      for call in pick(&line) {
        round.calls.append(sendOn(call, in: center, isHastened: isHastening))
        line.withdraw(call)
      }
      _ = line.first()
      changes = round.enterLanes()
      if round.calls.contains(where: { $0.lane === lane }) {
        takeTurn = turnstile.reserve(in: scheduler.work, nests: false) { round.run(visiting: !$0) }
      }
      if !isHastening { owner.isPaused = false }
    }
    for call in changes.flatMap({ $0.complete($1) }) { call.conclude() }
    round.openVisits(on: actor)
    takeTurn?()
    round.finishVisits()
    endDiversionIfOver(for: owner)
  }

  /// The call that goes on for a paused one. One for the posting thread stays of this lane, and is in no line.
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
    let route: Route? = registration.traits.contains(.hasMailbox) ? extras.onward?.route : nil
    let turnTaker: ObjectIdentifier? = registration.traits.contains(.async) ? route?.mailboxID : nil
    let call: Call = .init(
      of: registration,
      in: extras.onward?.lane ?? lane,
      work: extras.onward.map { _ in WorkEntry(count: scheduler.work.enter(), turnTaker: turnTaker)
      },
      contents,
      paused.context,
      paused.sticky,
      route: route
    )
    (call.tether, call.hasEnteredBuffer, call.isHastened) = (
      paused.tether.take(), paused.hasEnteredBuffer, isHastened
    )
    return call
  }
}

/// The calls that one `resume` or `token.flush()` has sent on.
///
/// Unchecked: another thread may be left to make those for the posting thread, and reads only the calls.
private final class Round: @unchecked Sendable {
  var calls: [Call] = []
  private let pausedLane: Lane
  private let work: WorkTracker
  private let isHastening: Bool
  private var visits: [Visit] = []
  /// Those where the caller can run calls, by lane.
  private var openVisits: [ObjectIdentifier: Visit] = [:]

  init(for pause: Pause, isHastening: Bool) {
    (pausedLane, work, self.isHastening) = (pause.lane, pause.scheduler.work, isHastening)
  }

  func enterLanes() -> [(Lane, Lane.Change)] {
    Dictionary(grouping: calls.filter { $0.lane !== pausedLane }) { ObjectIdentifier($0.lane) }
      .values.map { calls in
        let lane: Lane = calls[0].lane
        let change: Lane.Change = lane.beginChange { line in
          for call in calls {
            _ = lane.backlog.add()
            if call.needsMainQueue { lane.asyncCount.add(1) }
            line.add(call, through: call.mailbox)
          }
          visits.append(
            Visit(
              to: lane,
              &line,
              runsAnywhere: calls.allSatisfy { $0.route?.runsAnywhere == true }
            )
          )
        }
        return (lane, change)
      }
  }

  func openVisits(on actor: (any Actor)?) {
    for visit in visits where visit.canRunCalls(on: actor) {
      openVisits[ObjectIdentifier(visit.lane)] = visit
    }
  }

  /// Makes the calls for the posting thread, and with `visiting` the others between them.
  func run(visiting: Bool) {
    for call in calls {
      if call.lane === pausedLane { runInPlace(call) } else if visiting { runInLane(call) }
    }
  }

  /// Makes the calls in lanes that are left.
  func finishVisits() {
    for call in calls where call.lane !== pausedLane { runInLane(call) }
    for visit in visits { visit.end() }
  }

  private func runInLane(_ call: Call) {
    guard let visit = openVisits[ObjectIdentifier(call.lane)] else { return }
    if isHastening { visit.run([call]) } else { visit.runCalls(ofOwnerOf: call) }
  }

  private func runInPlace(_ call: Call) {
    func run() {
      call.runHere(isInCallersCode: true)
      call.conclude()
    }
    let registration: Registration = call.registration
    // A sticky observer may still be in a call from before the pause.
    guard let turnstile = registration.whileInUse({ registration.extras?.turnstile }) ?? nil else {
      return run()
    }
    if !turnstile.hold(on: .current, run) { turnstile.leave(work.enter(), sticky: nil, run) }
  }
}
