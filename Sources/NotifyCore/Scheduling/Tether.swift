/// What a queued call keeps until it has been made, or its observation has ended: the handler, which a
/// successor would otherwise free, and for a debounced call the owner.
final class Tether {
  private let registration: Registration
  private let hold: DebounceHold?

  /// Nil if a debounced call's owner has gone. The caller has a use of the registration.
  init?(to registration: Registration, _ route: Route) {
    if let hold = route.hold, let owner = registration.owner, !hold.join(owner, route) {
      return nil
    }
    (self.registration, hold) = (registration, route.hold)
    _ = registration.beginUse()
  }

  /// Call it once, with no lock held.
  func release(afterCall wasMade: Bool) {
    registration.endUse()
    hold?.leave(afterCall: wasMade)
  }
}
