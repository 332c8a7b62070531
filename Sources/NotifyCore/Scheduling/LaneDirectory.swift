import Foundation

/// Sees to it that a center has one lane for each actor and queue, and one `TaskQueue` for each topic,
/// and that an owner has one `DebounceHold`.
///
/// Registrations and queued calls own these. A lane keeps its queue alive, so that its address can't
/// be reused.
final class LaneDirectory: Sendable {
  enum Key: Hashable {
    case actor(ObjectIdentifier)
    case queue(ObjectIdentifier)
    case globalQueue(address: Int)
    case tasks(TopicKey)
    case owner(ObjectIdentifier)

    init(_ queue: DispatchQueue) {
      self = .queue(ObjectIdentifier(queue))
      #if !canImport(Darwin)
        // Each mention of a global queue makes a new object. Anyone can copy its label, so the
        // label only says where to look: the identity is the handle that the object wraps.
        if queue.mayBeGlobal, let handle = queue.handleAddress {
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

  func entry<Entry: AnyObject>(
    for key: Key,
    where isCurrent: (Entry) -> Bool = { _ in true },
    orMake make: () -> Entry
  ) -> Entry {
    let (entry, hasDoubled): (Entry, Bool) = state.withLock { state in
      if let known = state.listings[key]?.entry as? Entry, isCurrent(known) {
        return (known, false)
      }
      let made: Entry = make()
      state.listings[key] = Listing(entry: made)
      return (made, state.listings.count > 2 * state.countAfterPruning + 16)
    }
    if hasDoubled { prune() }
    return entry
  }

  /// Forgets the entries that are gone.
  func prune() {
    // Returned, since looking at a lane takes a reference, which may be the last to the user's queue.
    _ = state.withLock { state -> [AnyObject] in
      let living: [AnyObject] = state.listings.values.compactMap(\.entry)
      state.listings = state.listings.filter { $0.value.entry != nil }
      state.countAfterPruning = living.count
      return living
    }
  }
}

extension DispatchQueue {
  var mayBeGlobal: Bool { label.hasPrefix("com.apple.root.") }
}
