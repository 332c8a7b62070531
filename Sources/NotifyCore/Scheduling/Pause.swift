// A paused owner's calls wait in a lane of their own that never runs, so their mailboxes there bound them as they
// would behind a busy actor. They have no work for a wait to cover, and keep neither sender nor center.
//
// Its lane's lock guards all of a pause. It is taken after the registry's, and before that of any other lane.

/// The calls that wait for one owner to be resumed. It lasts as long as the owner's record.
///
/// Unchecked: `mailboxes` is guarded by its lane's lock, and `center` is set once.
final class Pause: PausedCalls, @unchecked Sendable {
  /// Its calls keep it, and so does each that has gone on, if it has a sender to outlast.
  private struct Listing {
    weak var mailbox: Mailbox?
  }

  let lane: Lane
  let scheduler: Scheduler
  /// Held while the calls for the posting thread are made, so that other threads' posts stay behind them.
  let turnstile: Turnstile = .init()
  private(set) weak var center: (any Reporter)?
  /// By observation.
  private var mailboxes: [ObjectIdentifier: Listing] = [:]

  init(in scheduler: Scheduler, of center: any Reporter) {
    (self.scheduler, self.center, lane) = (scheduler, center, Lane(on: .tasks, scheduler.timers))
    lane.update { _ = $0.beginDraining(through: nil) }
  }

  func begin(for owner: Owner) {
    lane.update { _ in
      owner.isDiverted = true
      owner.isPaused = true
    }
  }

  /// Lets posts go straight to an owner that is not paused, once none is left to stay behind.
  func endDiversionIfOver(for owner: Owner) {
    guard turnstile.isIdle else { return }
    lane.update { _ in if !owner.isPaused, turnstile.isIdle { owner.isDiverted = false } }
  }

  /// Keeps a call. Returns nil, and does nothing, if the owner is no longer paused, and otherwise whether this has
  /// made a backlog. The caller has a use of the registration.
  func add(
    _ contents: Call.Contents,
    for registration: Registration,
    _ context: CallContext,
    _ sticky: StickyTicket?
  ) -> Bool? {
    let succession: Succession? = registration.extras?.succession
    let bound: Buffering = .init(capacity: registration.extras?.buffering?.value.waitingCallLimit)
    var isNewBacklog: Bool?
    let dropped: [Call] = lane.change { line in
      guard registration.owner?.isPaused == true else { return }
      isNewBacklog = false
      guard !registration.hasEnded, succession?.latest.load()?.hasEnded != true,
        !registration.claimsWhenQueued || registration.claim()
      else { return }
      let mailbox: Mailbox = mailbox(of: registration) ?? makeMailbox(for: registration)
      let route: Route = .init(to: lane, isOwnLane: false, through: mailbox, bound, hold: nil)
      let call: Call = .init(
        of: registration,
        in: lane,
        work: nil,
        contents,
        context,
        sticky,
        route: route
      )
      if succession != nil { call.tether = Tether(to: registration, route) }
      isNewBacklog = lane.backlog.add()
      line.add(call, through: mailbox)
    }
    for call in dropped { call.conclude() }
    return isNewBacklog
  }

  /// How many calls of this observation wait. Ask during a use.
  func callCount(of registration: Registration) -> Int {
    lane.update { _ in mailbox(of: registration)?.calls.count ?? 0 }
  }

  func hasCalls(of registration: Registration) -> Bool {
    lane.update { _ in mailbox(of: registration) != nil }
  }

  func dropCalls(of registration: Registration) {
    let dropped: [Call] = lane.change { line in
      let mailbox: Mailbox? = mailbox(of: registration)
      if !registration.isReplaced { mailboxes.removeAndShrink(registration.observationID) }
      for call in mailbox?.calls ?? [] where !registration.isReplaced || call.registration.hasEnded
      {
        call.registration.markEnded()
        line.drop(call)
        mailbox?.noteStart(of: call, in: &line)
      }
      _ = line.first()
    }
    for call in dropped { call.conclude() }
  }

  /// Under the lock, and during a use.
  func mailbox(of registration: Registration) -> Mailbox? {
    mailboxes[registration.observationID]?.mailbox
  }

  private func makeMailbox(for registration: Registration) -> Mailbox {
    let mailbox: Mailbox = .init(isAsync: false)
    mailboxes[registration.observationID] = Listing(mailbox: mailbox)
    return mailbox
  }
}

extension Owner {
  var pause: Pause? { pausedCalls as? Pause }
}

extension Registration {
  /// The same for those that replace each other. Ask during a use.
  fileprivate var observationID: ObjectIdentifier { ObjectIdentifier(extras?.succession ?? self) }
}
