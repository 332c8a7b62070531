/// What a lane leads to.
enum LaneKey: Hashable {
  case main
  /// An actor or a queue.
  case object(ObjectIdentifier)
  case globalQueue(label: String)
  case jobs(TopicKey)
}

/// Sees to it that a center has one lane for each key. Observations and consumers own the lanes.
struct LaneDirectory {
  private struct Listing {
    weak var lane: (any AnyLane)?
  }

  private var listings: [LaneKey: Listing] = [:]

  var all: [any AnyLane] { listings.values.compactMap(\.lane) }

  /// Releasing a lane under the lock is harmless: one that nobody else holds has no work.
  mutating func lane<Work>(_ key: LaneKey, make: () -> Lane<Work>) -> Lane<Work> {
    if let existing = listings[key]?.lane as? Lane<Work> { return existing }
    let lane: Lane<Work> = make()
    listings[key] = Listing(lane: lane)
    return lane
  }

  mutating func forgetIfGone(_ key: LaneKey) {
    if listings[key]?.lane == nil { listings.removeAndShrink(key) }
  }
}

extension Registry {
  func lane<Work>(_ key: LaneKey) -> Lane<Work> {
    withLedger { ledger, _ in
      ledger.lanes.lane(key) { Lane { self.addChore(.forgetLane(key)) } }
    }
  }
}
