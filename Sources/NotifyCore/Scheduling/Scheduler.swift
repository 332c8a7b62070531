import Foundation

/// A center's lanes, and its count of the work that waits in them.
final class Scheduler: Sendable {
  private final class Propagated: Sendable {
    let locals: [any TaskLocalValue]

    init(_ locals: [any TaskLocalValue]) { self.locals = locals }
  }

  let mainLane: Lane
  let work: WorkTracker = .init()
  let lanes: LaneDirectory = .init()
  let timers: Timers
  private let propagated: AtomicReference<Propagated> = .init()

  init(clock: any AlarmClock = SystemClock()) {
    timers = Timers(clock)
    mainLane = Lane(on: .main(.main), timers)
  }

  var propagatesTaskLocals: Bool { !propagated.isEmpty }

  /// The propagated task-locals, with the caller's values.
  var currentTaskLocals: [any TaskLocalValue] {
    propagated.isEmpty ? [] : propagated.load()?.locals.map(\.current) ?? []
  }

  /// The lane of a handler that runs at `destination`. Nil if it runs wherever it is called.
  func lane(for destination: Destination, owner: AnyObject?) -> Lane? {
    switch destination.kind {
    case .postingThread, .awaitedQueue: nil
    case .mainActor: mainLane
    case .dispatchQueue(let queue) where MainQueue.isSame(as: queue): mainLane
    case .operationQueue(let queue) where queue === OperationQueue.main: mainLane
    case .actor(let reference): reference.actor.map(lane)
    case .owningActor: (owner as? any Actor).map(lane)
    case .dispatchQueue(let queue):
      lanes.entry(for: .init(queue)) { Lane(on: .dispatch(queue), timers) }
    case .operationQueue(let queue):
      lanes.entry(for: .queue(ObjectIdentifier(queue))) { Lane(on: .operations(queue), timers) }
    case .background(let qos): Lane(on: .dispatch(.global(qos: qos)), timers)
    }
  }

  func taskQueue(of key: TopicKey) -> TaskQueue {
    lanes.entry(for: .tasks(key)) { TaskQueue(key, lane: Lane(on: .tasks, timers)) }
  }

  /// Marks the work that has been counted so far, and makes its timed calls due.
  func beginWait() -> WorkTracker.Position {
    defer { timers.releaseAll() }
    return work.mark()
  }

  func propagate(_ local: any TaskLocalValue) {
    while true {
      let old: Propagated? = propagated.load()
      let others: [any TaskLocalValue] = old?.locals.filter { $0.id != local.id } ?? []
      if propagated.replace(old, with: Propagated(others + [local])) { return }
    }
  }

  /// A lane may outlast its actor, whose address another then takes.
  private func lane(for actor: any Actor) -> Lane {
    lanes.entry(
      for: .actor(ObjectIdentifier(actor)),
      where: { $0.actor != nil },
      orMake: { Lane(on: .actor(WeakActor(actor)), timers) }
    )
  }
}
