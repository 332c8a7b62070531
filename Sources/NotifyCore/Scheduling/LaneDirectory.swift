import Foundation

/// Sees to it that a center has one lane for each actor, queue and task list.
///
/// Registrations and waiting calls own the lanes. A lane keeps its queue alive, and each call finds
/// its own actor, so a reused address is harmless.
final class LaneDirectory: Sendable {
  enum Key: Hashable {
    case actor(ObjectIdentifier)
    case queue(ObjectIdentifier)
    case globalQueue(address: Int)
    case tasks(TopicKey)

    init(_ queue: DispatchQueue) {
      self = .queue(ObjectIdentifier(queue))
      #if !canImport(Darwin)
        // Each mention of a global queue makes a new object. Anyone can copy its label, so the
        // label only says where to look: the identity is the handle that the object wraps.
        if queue.label.hasPrefix("com.apple.root."), let handle = queue.handleAddress {
          self = .globalQueue(address: handle)
        }
      #endif
    }
  }

  private struct Listing {
    weak var lane: Lane?
  }

  private struct State {
    var listings: [Key: Listing] = [:]
    var countAfterPruning: Int = 0

    /// Releasing a lane under the lock is harmless: one that nobody else holds has no calls.
    mutating func prune() {
      listings = listings.filter { $0.value.lane != nil }
      countAfterPruning = listings.count
    }
  }

  private let state: Locked<State> = .init(State())

  func lane<Kind: Lane>(for key: Key, orMake make: () -> Kind) -> Kind {
    state.withLock { state in
      if let existing = state.listings[key]?.lane as? Kind { return existing }
      if state.listings.count > 2 * state.countAfterPruning + 16 { state.prune() }
      let lane: Kind = make()
      state.listings[key] = Listing(lane: lane)
      return lane
    }
  }

  /// Forgets the lanes that are gone.
  func prune() { state.withLock { $0.prune() } }
}
