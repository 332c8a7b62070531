import Foundation

/// Sees to it that a center has one lane for each actor and queue, and one `TaskQueue` for each topic.
///
/// Registrations and queued calls own these. A lane keeps its queue alive, so that its address can't
/// be reused.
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
    weak var entry: AnyObject?
  }

  private struct State {
    var listings: [Key: Listing] = [:]
    var countAfterPruning: Int = 0
  }

  private let state: Locked<State> = .init(State())

  /// Releasing an entry under the lock is harmless: one that nobody else holds has no calls.
  func entry<Entry: AnyObject>(
    for key: Key,
    where isCurrent: (Entry) -> Bool = { _ in true },
    orMake make: () -> Entry
  ) -> Entry {
    state.withLock { state in
      if let known = state.listings[key]?.entry as? Entry, isCurrent(known) { return known }
      if state.listings.count > 2 * state.countAfterPruning + 16 { Self.prune(&state) }
      let made: Entry = make()
      state.listings[key] = Listing(entry: made)
      return made
    }
  }

  /// Forgets the entries that are gone.
  func prune() { state.withLock(Self.prune) }

  private static func prune(_ state: inout State) {
    state.listings = state.listings.filter { $0.value.entry != nil }
    state.countAfterPruning = state.listings.count
  }
}
