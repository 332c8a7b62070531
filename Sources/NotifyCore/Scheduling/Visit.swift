import Foundation

/// A stay at a lane by `token.flush()` or `resume`, to run synchronous calls there and then.
///
/// On an actor, or inside one of the lane's calls, nobody else can be running them. Elsewhere the visitor
/// becomes the lane's drainer, if it has none.
struct Visit {
  let lane: Lane
  private let isDrainer: Bool

  /// Make it in the step that adds the calls, so that no block takes them first. Call `end` on the same thread.
  init(to lane: Lane, _ line: inout Line, runsAnywhere: Bool) {
    self.lane = lane
    isDrainer = (runsAnywhere || lane.isCurrentQueue) && line.beginDraining(through: nil)
    if isDrainer { ThreadContext.current.beginTurn(lane) }
  }

  /// Whether the caller, who is on `actor`, may run the calls of the registrations that it is here for.
  func canRunCalls(on actor: (any Actor)?, of isOwn: (Registration) -> Bool) -> Bool {
    guard !lane.isMain else { return MainQueue.isCurrent }
    // The followers of a call on the stack are in no line, and must not be overtaken.
    let isBehindFollower: Bool = Call.onStack.contains { call in
      call.blockedLane === lane && call.followers?.allSatisfy { !isOwn($0) } == false
    }
    return !isBehindFollower && (lane.isDrainedByCaller || (actor != nil && actor === lane.actor))
  }

  /// Runs what `next` picks, until that is async, or its handler is on the stack already.
  func run(_ next: (inout Line) -> Call?) {
    lane.runEarly { line in
      guard let call = next(&line), !call.needsTask,
        !Call.onStack.contains(where: { $0.isInHandler && Recipient($0) == Recipient(call) })
      else { return nil }
      return line.start(call)
    }
  }

  /// Runs those of `calls` that are still in line, in this order.
  func run(_ calls: [Call]) {
    var remaining: ArraySlice<Call> = calls[...]
    run { _ in
      remaining = remaining.drop { $0.state != .inLine }
      return remaining.first
    }
  }

  /// Runs an owner's calls, as far as `last`.
  func runCalls(ofOwnerOf last: Call) {
    let owner: Recipient = .init(ownerOf: last.registration)
    run { $0.first(for: owner, through: last.place) }
  }

  func end() {
    guard isDrainer else { return }
    ThreadContext.current.endTurn(lane)
    lane.update { $0.endDraining() }
  }
}

extension Lane {
  private static let marker: DispatchSpecificKey<ObjectIdentifier> = .init()
  /// A second mark would free the first while another thread reads it.
  private static let marking: NSLock = .init()

  /// Whether the caller is inside one of its calls, or is visiting it as its drainer.
  var isDrainedByCaller: Bool {
    Call.onStack.contains { $0.blockedLane === self }
      || ThreadContext.current.turns.contains { $0 === self }
  }

  /// Whether the caller is on its dispatch or operation queue.
  fileprivate var isCurrentQueue: Bool {
    switch executor {
    case .dispatch(let queue):
      // Marking a global queue traps.
      guard !queue.mayBeGlobal else { return false }
      let id: ObjectIdentifier = .init(queue)
      Self.marking.withLock {
        if queue.getSpecific(key: Self.marker) == nil {
          queue.setSpecific(key: Self.marker, value: id)
        }
      }
      return DispatchQueue.getSpecific(key: Self.marker) == id
    case .operations(let queue): return queue.isCurrent
    case .main, .actor, .tasks: return false
    }
  }
}
