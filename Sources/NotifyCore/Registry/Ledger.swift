/// Everything that a registry's writers share. Its methods run under the registry's lock, so they
/// run no user code: whatever could be a last reference goes to the `AfterUnlock`.
struct Ledger {
  private var names: ConcurrentTable.Writer = .init()
  /// Ticks with each change. Gives observations their order, and snapshots their version.
  private var clock: UInt64 = 0
  private var owners: OwnerIndex = .init()
  var roster: Roster = .init()
  var lanes: LaneDirectory = .init()

  /// The topic's channel for any sender, if it has had observations lately.
  func channel(_ key: TopicKey) -> Channel? { names.find(key, .none) }

  /// The owner's observations of `topic`, or of all topics. With a sender, it may leave out those
  /// of other senders: it searches the shorter of the owner's list and the sender's.
  func observations(
    of owner: ObjectIdentifier,
    topic: TopicKey?,
    sender: SenderKey
  )
    -> [Registration]
  {
    if let topic, sender != .none {
      guard let channel: Channel = names.find(topic, sender) else { return [] }
      if channel.seats.count < owners.count(of: owner, topic: topic) {
        return channel.seats.observations.filter { $0.ownerID == owner }
      }
    }
    return owners.observations(of: owner, topic: topic)
  }

  /// Adds `observation`, in the same step as the removal of the one it replaces.
  mutating func add(
    _ observation: Registration,
    replacing predecessor: Registration? = nil,
    to key: TopicKey,
    in center: NotifyCenter,
    aftermath: inout AfterUnlock
  ) {
    let registry: Registry = center.registry
    let topic: Channel = occupy(key, .none, in: registry)
    var channel: Channel = topic
    if let sender = observation.senderFilter?.key {
      channel = occupy(key, sender, in: registry)
      topic.senderChannels[sender] = channel
    }
    if key.isAll { registry.hasWildcards.set(true) }
    if observation.role != .forward {
      topic.listenerCount += 1
      if key.isName, let bridge = center.bridge {
        let relay: FoundationRelay = topic.relay ?? FoundationRelay(key, from: bridge, into: center)
        topic.relay = relay
        aftermath.doLater { relay.start() }
      }
    }

    clock += 1
    observation.sequence = clock
    observation.channel = channel
    roster.insert(observation)
    owners.insert(observation)
    channel.seats.add(observation)
    if let predecessor { unseat(predecessor, from: channel, topic: topic, aftermath: &aftermath) }
    publish(channel, removed: predecessor, aftermath: &aftermath)
  }

  /// Adds `observation` unless an equal one is there already. Returns the lineage of whichever is.
  mutating func addUnique(
    _ observation: UniqueRegistration,
    to key: TopicKey,
    in center: NotifyCenter,
    aftermath: inout AfterUnlock
  ) -> Lineage {
    var predecessor: UniqueRegistration? = channel(key)?.uniques[observation.identity]
    if let existing = predecessor {
      let owner: AnyObject? = existing.owner
      aftermath.releaseLater(owner)
      if !existing.isCurrent || (existing.ownerID != nil && owner == nil) {
        remove(existing, aftermath: &aftermath)
        predecessor = nil
      } else if case .object = existing.identity, existing.priority == observation.priority,
        let lineage = existing.lineage
      {
        return lineage
      }
    }
    let lineage: Lineage = predecessor?.lineage ?? Lineage()
    observation.lineage = lineage
    add(observation, replacing: predecessor, to: key, in: center, aftermath: &aftermath)
    observation.channel?.uniques[observation.identity] = observation
    aftermath.releaseLater(lineage.latest.exchange(observation))
    predecessor?.state.end()
    return lineage
  }

  /// Ends `observation`, and takes it out of every table. Does nothing the second time.
  mutating func remove(_ observation: Registration, aftermath: inout AfterUnlock) {
    observation.state.end()
    guard roster.contains(observation), let channel = observation.channel,
      let topic = channel.sender == .none ? channel : self.channel(channel.key)
    else { return }

    clock += 1
    unseat(observation, from: channel, topic: topic, aftermath: &aftermath)
    publish(channel, removed: observation, aftermath: &aftermath)
    if !channel.uniques.isEmpty, let unique = observation as? UniqueRegistration {
      channel.uniques.removeAndShrink(unique.identity)
      _ = unique.lineage?.latest.exchange(nil)
    }
    if channel !== topic, channel.isEmpty {
      topic.senderChannels.removeAndShrink(channel.sender)
      names.vacate(channel, in: channel.registry.names)
    }
    if topic.isEmpty {
      names.vacate(topic, in: topic.registry.names)
      if topic.key.isAll { topic.registry.hasWildcards.set(false) }
    }
  }

  /// Ends every observation, when the center goes.
  mutating func removeAll(in registry: Registry, aftermath: inout AfterUnlock) {
    for observation in roster.all { remove(observation, aftermath: &aftermath) }
    names.removeAll(in: registry.names)
  }

  private mutating func occupy(
    _ key: TopicKey,
    _ sender: SenderKey,
    in registry: Registry
  ) -> Channel {
    names.occupy(key, sender, in: registry.names) {
      Channel(key: key, sender: sender, registry: registry)
    }
  }

  private mutating func unseat(
    _ observation: Registration,
    from channel: Channel,
    topic: Channel,
    aftermath: inout AfterUnlock
  ) {
    channel.seats.remove(observation, at: clock)
    aftermath.releaseLater(roster.remove(observation))
    owners.remove(observation)
    guard observation.role != .forward else { return }
    topic.listenerCount -= 1
    if topic.listenerCount == 0, let relay = topic.relay.take() {
      relay.silence()
      aftermath.doLater { relay.stop() }
    }
  }

  private func publish(_ channel: Channel, removed: Registration?, aftermath: inout AfterUnlock) {
    channel.seats.publish(
      to: channel.snapshot,
      version: clock,
      removed: removed,
      aftermath: &aftermath
    )
    channel.registry.hasMortals.set(roster.hasMortals)
  }
}
