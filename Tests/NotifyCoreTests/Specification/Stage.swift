import Foundation
import TestSupport

@testable import NotifyCore

/// The clock, queues and actors of a history, each of which stands still until a step lets it run.
///
/// Only this file looks inside the center, to tell when its lanes have come to rest, and to finish its streams.
final class Stage: Sendable {
  struct Suspension: Sendable {
    let place: Place
    let number: Int
    let call: Call?
    let gate = Gate()
  }

  let clock = ManualClock()
  let center: NotifyCenter
  let operations = OperationQueue()
  let otherThread = DispatchQueue(label: "another thread")
  /// What has gone wrong, other than the transcript.
  let faults = Log<String>()
  private let queues: [Place: DispatchQueue]
  private let lanes = Log<(place: Place, lane: Lane)>()
  private let asyncCalls = Log<Call>()
  private let mailboxes = Log<(lane: Lane, mailbox: Mailbox)>()
  /// Those that were in the mailboxes when the pool last came to rest.
  private let waitingCalls = Log<Call>()
  private let suspensions = Locked<[Suspension]>([])
  private static let placeKey = DispatchSpecificKey<Place?>()

  /// Nil on the thread that posts from elsewhere.
  static var here: Place? {
    if isOnMainActor { return .mainActor }
    if OperationQueue.current?.name == "stage" { return .operationQueue }
    return DispatchQueue.getSpecific(key: placeKey) ?? .pool
  }

  init(isBridged: Bool) {
    let bridge = isBridged ? FoundationBridge(NotificationCenter(), isDistributed: false) : nil
    center = NotifyCenter(Dispatcher(scheduler: Scheduler(clock: clock), bridge: bridge))
    queues = Dictionary(
      uniqueKeysWithValues: [.queue, .actor(0), .actor(1)].map {
        ($0, DispatchQueue(label: "\($0)"))
      }
    )
    otherThread.setSpecific(key: Self.placeKey, value: .some(nil))
    for (place, queue) in queues {
      queue.setSpecific(key: Self.placeKey, value: place)
      queue.suspend()
    }
    (operations.name, operations.isSuspended) = ("stage", true)
  }

  func queue(_ place: Place) -> DispatchQueue { queues[place] ?? .main }

  /// Call it after adding an observer. Only its token still leads to a `once` that a replay has spent.
  func noteNewLane(at place: Place, _ token: ObserverToken?) {
    func route(of registration: Registration) -> Route? {
      registration.whileInUse { registration.route } ?? nil
    }
    let listed = center.dispatcher.registry.withState { state, _ in state.allRegistrations }
    let registrations = listed + [token?.registration].compactMap { $0 }
    for route in registrations.compactMap(route) {
      let lane = route.lane
      if !lane.isMain, !lanes.values.contains(where: { $0.lane === lane }) {
        lanes.add((place == .postingThread ? .pool : place, lane))
      }
      if let mailbox = route.mailbox, !mailboxes.values.contains(where: { $0.mailbox === mailbox })
      {
        mailboxes.add((lane, mailbox))
      }
    }
  }

  // MARK: Async calls

  func noteAsyncCall() { Call.currentAsync.map(asyncCalls.add) }

  nonisolated(nonsending) func suspend(at place: Place, number: Int) async {
    let suspension = Suspension(place: place, number: number, call: .currentAsync)
    suspensions.withLock { $0.append(suspension) }
    await suspension.gate.wait()
  }

  /// Returns whether there was a call to resume.
  func resumeFirst(at place: Place) -> Bool {
    let first = suspensions.withLock { all in
      all.indices.filter { all[$0].place == place }.min { all[$0].number < all[$1].number }.map {
        all.remove(at: $0)
      }
    }
    first?.gate.open()
    return first != nil
  }

  // MARK: Running

  @MainActor func run(_ place: Place) async {
    guard place != .pool else { return settlePool() }
    setRunning(true, place)
    let deadline = Self.deadline
    repeat {
      if place == .mainActor { await drainMainQueue() } else { sched_yield() }
    } while !haveComeToRest([place, .pool]) && isBefore(deadline, "\(place)")
    setRunning(false, place)
    settlePool()
  }

  func settlePool() {
    // What a timer or a flush drops is let go in the pool, and keeps its owner until then.
    for call in waitingCalls.take()
    where call.lane.update(thenResting: false, { _ in call.state == .dropped }) {
      wait(for: "a dropped call") { call.isFinished }
    }
    wait(for: "the pool") { haveComeToRest([.pool]) }
    for (lane, mailbox) in mailboxes.values {
      lane.update(thenResting: false) { _ in mailbox.calls }.forEach(waitingCalls.add)
    }
  }

  /// Lets everything run from now on.
  func open() {
    for place in ReferenceCenter.heldPlaces { setRunning(true, place) }
    for place in ReferenceCenter.heldPlaces + [.pool] { while resumeFirst(at: place) {} }
    _ = (asyncCalls.take(), lanes.take(), mailboxes.take(), waitingCalls.take())
  }

  func finishStreams() {
    let listed = center.dispatcher.registry.withState { state, _ in state.allRegistrations }
    for registration in listed where registration.isStream { registration.cancel() }
  }

  func wait(for what: String, until isDone: () -> Bool) {
    let deadline = Self.deadline
    while !isDone(), isBefore(deadline, what) { sched_yield() }
  }

  /// Only so that a call that is lost fails the history, rather than hang it.
  static var deadline: DispatchTime { .now() + .seconds(20) }

  func isBefore(_ deadline: DispatchTime, _ what: String) -> Bool {
    if faults.values.isEmpty, .now() > deadline { faults.add("\(what) never came to rest") }
    return faults.values.isEmpty
  }

  private func setRunning(_ isRunning: Bool, _ place: Place) {
    if place == .operationQueue { operations.isSuspended = !isRunning }
    if isRunning { queues[place]?.resume() } else { queues[place]?.suspend() }
  }

  /// Work may pass from a lane that has yet to be looked at to one that has been. A task counts as finished
  /// before it passes its turn on, so it takes a second look to see where that went.
  private func haveComeToRest(_ places: [Place]) -> Bool {
    func progress() -> [Int] {
      (lanes.values.map(\.lane) + [center.dispatcher.scheduler.mainLane]).map { lane in
        lane.update(thenResting: false) { Int($0.lastPlace) + $0.finishedCount }
      }
    }
    let before = progress()
    return (places + places).allSatisfy(hasComeToRest) && progress() == before
  }

  private func hasComeToRest(_ place: Place) -> Bool {
    let mine =
      place == .mainActor
      ? [center.dispatcher.scheduler.mainLane]
      : lanes.values.filter { $0.place == place }.map(\.lane)
    func isAtRest() -> Bool {
      let suspended = suspensions.withLock { $0 }.compactMap(\.call)
      let running = asyncCalls.values.filter { call in
        !call.isFinished && mine.contains { $0 === call.lane }
      }
      return running.allSatisfy { call in suspended.contains { $0 === call } }
        && mine.allSatisfy { lane in
          // A lane in the pool stays with its suspended call.
          (place == .pool && suspended.contains { $0.lane === lane })
            // A handler that `resume` or a token's flush runs is still on its way through that lane.
            || ThreadContext.current.turns.contains { $0 === lane }
            || lane.update(thenResting: false) { !$0.isDraining && $0.first() == nil }
        }
    }
    // An async call leaves its lane just before its handler starts, in the same turn on the actor.
    guard isAtRest() else { return false }
    queues[place]?.sync {}
    // Suspending the queue wouldn't stop an operation that is on its way.
    if place == .operationQueue { operations.waitUntilAllOperationsAreFinished() }
    return isAtRest()
  }
}
