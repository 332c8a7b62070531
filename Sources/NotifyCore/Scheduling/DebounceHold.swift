/// The one reference by which an object's debounced calls keep it alive, in all centers.
///
/// With steady posts there may always be a call waiting. So after each call it looks whether it is all that
/// keeps the object. If so it takes no more calls, makes those that wait, and lets go. Letting go just to find out
/// would lose an edit that came while the one before it was being saved.
final class DebounceHold: Sendable {
  private struct State {
    var object: AnyObject?
    var callCount: Int = 0
    var isAbandoned: Bool = false
    /// The object's record in each center.
    var owners: [Owner] = []
    /// By mailbox.
    var routes: [ObjectIdentifier: Route] = [:]
  }

  /// One with no calls knows nothing of its object, so the next at that address may share it.
  private static let directory: LaneDirectory = .init()

  private let state: Locked<State> = .init(State())

  static func of(_ object: AnyObject) -> DebounceHold {
    directory.entry(for: .owner(ObjectIdentifier(object)), orMake: DebounceHold.init)
  }

  /// Where its timed calls are.
  var routes: [Route] { state.withLock { Array($0.routes.values) } }

  /// Counts a call. False if the program has let go of the owner.
  @inline(never)
  func join(_ owner: Owner, _ route: Route) -> Bool {
    state.withLock { state in
      guard !state.isAbandoned, let mailbox = route.mailbox else { return false }
      if !state.owners.contains(where: { $0 === owner }) {
        guard let hold = owner.hold(for: .debounce) else { return false }
        state.object = hold.object
        state.owners.append(owner)
      }
      state.callCount += 1
      if state.routes[ObjectIdentifier(mailbox)] == nil {
        state.routes[ObjectIdentifier(mailbox)] = route
      }
      return true
    }
  }

  func leave(afterCall wasMade: Bool) {
    if wasMade, MainQueue.isCurrent {
      // Or it would pass for a reference of the program's.
      for owner in state.withLock({ $0.owners }) { owner.endSharedHold() }
    }
    var old: State = .init()
    var lastRoutes: [Route] = []
    state.withLock { state in
      state.callCount -= 1
      if state.callCount == 0 {
        swap(&state, &old)
      } else if wasMade, !state.isAbandoned, isOnlyReference(&state.object) {
        (state.isAbandoned, lastRoutes) = (true, Array(state.routes.values))
      }
    }
    // At once, since a weak reference could hand the object out again while it takes no calls.
    Lane.releaseTimedCalls(of: lastRoutes)
    // Through its record, so that no post takes it for alive on its way to the main actor.
    let hold: Owner.Hold? = old.owners.first(where: \.belongsToMainActor)?.hold(for: .center)
    old.object = nil
    _fixLifetime(hold)
  }
}
