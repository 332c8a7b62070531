/// Finds an owner's observations by its address.
///
/// An address may also list what a dead owner left. Callers either end what they find, which is
/// right for both, or check that the owner is alive.
struct OwnerIndex {
  private enum Holdings {
    /// The common case, which needs no allocation.
    case one(Registration)
    case many(ByTopic)
  }

  private final class ByTopic {
    var observations: [TopicKey: Set<Registration>] = [:]
  }

  private var holdings: [ObjectIdentifier: Holdings] = [:]

  /// The owner's observations, of one topic or of all.
  func observations(of owner: ObjectIdentifier, topic: TopicKey?) -> [Registration] {
    switch holdings[owner] {
    case .none: []
    case .one(let only): topic == nil || only.channel?.key == topic ? [only] : []
    case .many(let many):
      topic.map { Array(many.observations[$0] ?? []) } ?? many.observations.values.flatMap { $0 }
    }
  }

  func count(of owner: ObjectIdentifier, topic: TopicKey) -> Int {
    guard case .many(let many) = holdings[owner] else {
      return observations(of: owner, topic: topic).count
    }
    return many.observations[topic]?.count ?? 0
  }

  mutating func insert(_ observation: Registration) {
    guard let owner = observation.ownerID, let topic = observation.channel?.key else { return }
    switch holdings[owner] {
    case .none:
      holdings[owner] = .one(observation)
    case .one(let first):
      holdings[owner] = .many(ByTopic())
      insert(first)
      insert(observation)
    case .many(let many):
      many.observations[topic, default: []].insert(observation)
    }
  }

  mutating func remove(_ observation: Registration) {
    guard let owner = observation.ownerID, let topic = observation.channel?.key else { return }
    if case .many(let many) = holdings[owner] {
      many.observations[topic]?.removeAndShrink(observation)
      if many.observations[topic]?.isEmpty == true { many.observations.removeAndShrink(topic) }
      guard many.observations.isEmpty else { return }
    }
    holdings.removeAndShrink(owner)
  }
}
