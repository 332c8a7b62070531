// A paused owner's calls wait in a lane of their own that never runs, so their mailboxes there bound them as they
// would behind a busy actor. They have no work for a wait to cover, and keep neither sender nor center.
//
// Handlers on the posting thread have no lane to go on in, so a pause has a second one for them, in the pool. Other
// threads' posts queue there too until it is empty, or they would overtake.
//
// The first lane's lock guards all of a pause. It is taken after the registry's, and before that of any other lane.

import Dispatch

/// The calls that wait for one owner to be resumed. It lasts as long as the owner's record.
///
/// Unchecked: the sidings are guarded by the lock, and `center` is set once.
final class Pause: PausedCalls, @unchecked Sendable {
  enum Intake {
    case taken(isNewBacklog: Bool)
    /// The call goes its usual way.
    case refused
  }

  let lane: Lane
  let scheduler: Scheduler
  private(set) weak var center: (any Reporter)?
  private let catchUpLane: Lane
  private var (paused, catchingUp): (Siding, Siding)

  init(in scheduler: Scheduler, of center: any Reporter) {
    (self.scheduler, self.center) = (scheduler, center)
    (lane, catchUpLane) = (
      Lane(on: .tasks, scheduler.timers), Lane(on: .dispatch(.global()), scheduler.timers)
    )
    (paused, catchingUp) = (Siding(in: lane), Siding(in: catchUpLane))
    lane.update { _ = $0.beginDraining(through: nil) }
  }

  func begin(for owner: Owner) {
    lane.update { _ in
      owner.isDiverted = true
      owner.isPaused = true
    }
  }

  /// Keeps a call, unless the owner is no longer paused. Ask during a use.
  func add(
    _ contents: Call.Contents,
    for registration: Registration,
    _ context: CallContext,
    _ sticky: StickyTicket?
  ) -> Intake {
    var intake: Intake = .refused
    let isStandIn: Bool = contents.extras?.value.screen != nil
    let dropped: [Call] = lane.change { line in
      guard registration.owner?.isPaused == true else { return }
      intake = .taken(isNewBacklog: false)
      guard registration.extras?.succession?.latest.load()?.hasEnded != true,
        isStandIn || !registration.claimsWhenQueued || registration.claim()
      else { return }
      let route: Route = paused.route(for: registration, isBounded: !isStandIn)
      let call: Call = .init(
        of: registration,
        in: lane,
        work: nil,
        contents,
        context,
        sticky,
        route: route
      )
      intake = .taken(isNewBacklog: line.addDiverted(call))
      // It has ended, and nothing here would come to skip it.
      if call.state == .inLine, !call.isInMailbox { line.drop(call) }
      if registration.hasEnded { dropEndedCalls(of: registration, in: &line) }
    }
    for call in dropped { call.conclude() }
    return intake
  }

  /// Ask during a use.
  func routeForCatchingUp(of registration: Registration) -> Route {
    lane.update { _ in catchingUp.route(for: registration, isBounded: true) }
  }

  /// Whether another thread is making, or has yet to make, resumed calls for the posting thread. If none is left,
  /// and the owner is not paused, this lets later posts go straight to it.
  @discardableResult
  func isCatchingUpElsewhere(for owner: Owner) -> Bool {
    !catchUpLane.isDrainedByCaller
      && lane.update { _ in
        let isBusy: Bool = catchUpLane.update(thenResting: false) { $0.isBusy }
        if !isBusy, !owner.isPaused { owner.isDiverted = false }
        return isBusy
      }
  }

  /// Queues a call behind those, unless they are over. Ask during a use.
  func addWhileCatchingUp(_ call: Call) -> Intake {
    var intake: Intake = .refused
    var isQueued: Bool = false
    let dropped: [Call] = catchUpLane.change { line in
      guard line.isBusy else { return }
      isQueued = !call.registration.claimsWhenQueued || call.registration.claim()
      intake = .taken(isNewBacklog: isQueued && line.addDiverted(call))
    }
    for call in dropped { call.conclude() }
    if !isQueued { call.finish() }
    return intake
  }

  /// How many calls of this observation wait. Ask during a use.
  func callCount(of registration: Registration) -> Int {
    lane.update { _ in paused.mailbox(of: registration)?.calls.count ?? 0 }
  }

  func hasCalls(of registration: Registration) -> Bool {
    lane.update { _ in paused.mailbox(of: registration) != nil }
  }

  func dropCalls(of registration: Registration) {
    for call in lane.change({ dropEndedCalls(of: registration, in: &$0) }) { call.conclude() }
  }

  /// Sends one observation's calls ahead of all others, those that are paused too. Ask during a use.
  func hastenCalls(of registration: Registration, on actor: (any Actor)?) {
    guard let owner = registration.owner else { return }
    let resumed: Route? = lane.update { _ in
      catchingUp.mailbox(of: registration).map { _ in
        catchingUp.route(for: registration, isBounded: true)
      }
    }
    resumed?.hastenCalls(of: registration, on: actor)
    sendOnCalls(of: owner, on: actor, hastening: registration) {
      paused.mailbox(of: registration)?.settleCalls(of: registration, in: &$0) ?? []
    }
  }

  private func dropEndedCalls(of registration: Registration, in line: inout Line) {
    let mailbox: Mailbox? = paused.mailbox(of: registration)
    if !registration.isReplaced {
      paused.forget(registration)
      catchingUp.forget(registration)
    }
    for call in mailbox?.calls ?? [] where !registration.isReplaced || call.registration.hasEnded {
      call.registration.markEnded()
      line.drop(call)
      mailbox?.noteStart(of: call, in: &line)
    }
    // So that the line lets go of them.
    _ = line.first()
  }
}

/// The mailboxes of one of a pause's lanes, by observation. Ask it during a use.
private struct Siding {
  /// Its calls keep it, and so does each that has gone on, if it has a sender to outlast.
  private struct Listing {
    weak var mailbox: Mailbox?
  }

  private let lane: Lane
  private var listings: [ObjectIdentifier: Listing] = [:]

  init(in lane: Lane) { self.lane = lane }

  func mailbox(of registration: Registration) -> Mailbox? {
    listings[id(of: registration)]?.mailbox
  }

  mutating func route(for registration: Registration, isBounded: Bool) -> Route {
    let mailbox: Mailbox = mailbox(of: registration) ?? Mailbox(isAsync: false)
    if !registration.hasEnded { listings[id(of: registration)] = Listing(mailbox: mailbox) }
    let limit: Int? = isBounded ? registration.extras?.buffering?.value.waitingCallLimit : nil
    return Route(
      to: lane,
      isOwnLane: false,
      runsAnywhere: true,
      through: mailbox,
      Buffering(capacity: limit),
      hold: nil
    )
  }

  mutating func forget(_ registration: Registration) {
    listings.removeAndShrink(id(of: registration))
  }

  /// The same for those that replace each other.
  private func id(of registration: Registration) -> ObjectIdentifier {
    ObjectIdentifier(registration.extras?.succession ?? registration)
  }
}

extension Line {
  fileprivate var isBusy: Bool { mutating get { isDraining || first() != nil } }

  /// Returns whether that made a backlog. Ask during a use.
  fileprivate mutating func addDiverted(_ call: Call) -> Bool {
    if call.registration.extras?.succession != nil, let route = call.route {
      call.tether = Tether(to: call.registration, route)
    }
    defer { add(call, through: call.mailbox) }
    return call.lane.backlog.add()
  }
}

extension Owner {
  var pause: Pause? { pausedCalls as? Pause }
}
