extension Registry {
  /// Everything that a registry's writers share. Its methods run under the registry's lock, so
  /// they run no user code: whatever could be a last reference goes to the `AfterUnlock`.
  struct State {
    /// Registrations that a writer should check, once it has unlocked, for being orphans.
    typealias Suspects = (Registration?, Registration?)

    private var channels: ConcurrentTable<Channel>.Writer = .init()
    /// Ticks with each change. Gives registrations their order, and snapshots their version.
    private var clock: UInt64 = 0
    /// `once` registrations that posts no longer see, and whose call can still be cancelled.
    private var spent: [TopicKey: Set<Registration>] = [:]
    private var suspects: Suspects = (nil, nil)
    var owners: OwnerTable = .init()
    /// How many registrations have a sender, and someone who waits for them to end with it.
    private(set) var awaitedEndCount: Int = 0

    /// Those that posts see.
    var allRegistrations: [Registration] { channels.entries.flatMap(\.elements) }

    /// A channel, if it has had registrations lately.
    func channel(_ key: TopicKey, _ sender: SenderKey = .none) -> Channel? {
      channels.find(hash: Channel.hash(key, sender)) { $0.matches(key, sender) }
    }

    /// An owner's registrations of `topic`, or of all topics. With a sender, it may leave out those of
    /// other senders. It searches the shortest list that has them.
    func registrations(
      of object: AnyObject,
      topic: TopicKey?,
      sender: SenderKey = .none
    ) -> [Registration] {
      guard let owner = owners[SenderKey(object)] else { return [] }
      var shortest: Owner = owner
      if let sender = owners[sender], sender.registrations.count < owner.registrations.count {
        shortest = sender
      }
      var candidates: [Registration]?
      if let topic, shortest.registrations.count > 16 {
        let main: Channel? = channel(topic)
        let count: Int = (main?.count ?? 0) + (main?.topic.senderChannels.count ?? 0)
        if count < shortest.registrations.count {
          candidates = (main?.registrationsOfAllSenders ?? []) + spent[topic, default: []]
        }
      }
      return (candidates ?? shortest.registrations.all).filter {
        $0.owner === owner && (topic == nil || $0.channel?.key == topic)
      }
    }

    mutating func takeSuspects() -> Suspects { (suspects.0.take(), suspects.1.take()) }

    /// Adds `registration`. In the same step it hides from posts one that it replaces in its channel, which
    /// the caller then removes.
    mutating func add(
      _ registration: Registration,
      replacing predecessor: Registration? = nil,
      to key: TopicKey,
      _ lifespan: Lifespan,
      in registry: Registry,
      afterUnlock: inout AfterUnlock
    ) {
      if let type = registration.extras?.stickyOrder?.type {
        countReason(toKeep: type, by: 1, for: key, in: registry, afterUnlock: &afterUnlock)
      }
      let isOnMainActor: Bool = MainQueue.isCurrent
      owners.insert(registration, lifespan, isOnMainActor: isOnMainActor)
      if lifespan.isOfMainActor { registry.hasHadMainActorHandler.set(true) }
      if registration.isEndAwaited { awaitedEndCount += 1 }

      let main: Channel = occupy(key, .none, in: registry)
      var channel: Channel = main
      if let sender = registration.sender?.address {
        channel = occupy(key, sender, in: registry)
        main.topic.senderChannels[sender] = channel
      }
      if key.isAll { registry.hasWildcards.set(true) }
      if registration.role.isOwnObserver {
        startListening(in: main, of: registry, afterUnlock: &afterUnlock)
      }
      // No sweep may come for these, so each newcomer pays for a look at two of its neighbours.
      if isOnMainActor || registry.reclaimer == nil {
        suspects = (channel.nextInRotation(), channel.nextInRotation())
      }

      registration.channel = channel
      clock += 1
      channel.change(
        adding: registration,
        removing: predecessor,
        version: clock,
        afterUnlock: &afterUnlock
      )
      if let versions = registration.versions {
        channel.topic.uniques[versions.identity] = registration
        afterUnlock.releaseLater(versions.latest.exchange(registration))
      }
      afterUnlock.releaseLater(registration.extras?.succession?.latest.exchange(registration))
      if let predecessor { stopListening(predecessor, in: main, afterUnlock: &afterUnlock) }
    }

    /// Ends `registration`, and takes it out of every table. Does nothing the second time.
    mutating func remove(
      _ registration: Registration,
      _ cause: Registration.Removal = .end,
      afterUnlock: inout AfterUnlock
    ) {
      guard registration.markRemoved(cause) else { return }
      if registration.isListed {
        unlist(registration, afterUnlock: &afterUnlock)
      } else if !spent.isEmpty, let key = registration.channel?.key {
        spent[key]?.removeAndShrink(registration)
        if spent[key]?.isEmpty == true { spent.removeAndShrink(key) }
      }
      owners.remove(registration)
      if registration.isEndAwaited { awaitedEndCount -= 1 }
      afterUnlock.endUseLater(of: registration)
      guard let extras = registration.extras else { return }
      if cause != .succession, let route = extras.route {
        afterUnlock.doLater { route.observationDidEnd() }
      }
      if let type = extras.stickyOrder?.type, let channel = registration.channel,
        let registry = channel.registry
      {
        countReason(toKeep: type, by: -1, for: channel.key, in: registry, afterUnlock: &afterUnlock)
      }
      for part in extras.group.map({ [$0] }) ?? extras.members {
        remove(part, cause, afterUnlock: &afterUnlock)
      }
    }

    /// Removes a registration that has ended, or hides a spent one from posts.
    mutating func unlink(_ registration: Registration, afterUnlock: inout AfterUnlock) {
      guard !registration.hasEnded else { return remove(registration, afterUnlock: &afterUnlock) }
      for part in [registration] + (registration.extras?.members ?? []) where part.isListed {
        if let key = part.channel?.key { spent[key, default: []].insert(part) }
        unlist(part, afterUnlock: &afterUnlock)
      }
    }

    mutating func removeAll(in registry: Registry, afterUnlock: inout AfterUnlock) {
      for channel in channels.entries { afterUnlock.releaseLater(channel.lastValue.exchange(nil)) }
      for registration in allRegistrations + spent.values.joined() {
        remove(registration, afterUnlock: &afterUnlock)
      }
      channels.removeAll(in: registry.channels)
    }

    private mutating func occupy(
      _ key: TopicKey,
      _ sender: SenderKey,
      in registry: Registry
    ) -> Channel {
      channels.occupy(channel(key, sender), in: registry.channels) {
        Channel(key: key, sender: sender, registry: registry)
      }
    }

    /// Takes `registration` out of what posts see.
    private mutating func unlist(_ registration: Registration, afterUnlock: inout AfterUnlock) {
      guard let channel = registration.channel, let registry = channel.registry,
        let main = channel.sender == .none ? channel : self.channel(channel.key)
      else { return }
      clock += 1
      channel.change(removing: registration, version: clock, afterUnlock: &afterUnlock)
      stopListening(registration, in: main, afterUnlock: &afterUnlock)
      if let versions = registration.versions {
        channel.topic.uniques.removeAndShrink(versions.identity)
        _ = versions.latest.exchange(nil)
      }
      if registration.role == .keeper {
        main.topic.keepers.removeAll { $0.registration === registration }
      }
      if channel !== main, channel.isEmpty {
        main.topic.senderChannels.removeAndShrink(channel.sender)
        channels.vacate(channel, in: registry.channels)
      }
      if main.isEmpty {
        channels.vacate(main, in: registry.channels)
        if main.key.isAll { registry.hasWildcards.set(false) }
      }
    }

    /// Counts one more of the center's own observers, and sees that Foundation's posts reach it.
    private func startListening(
      in main: Channel,
      of registry: Registry,
      afterUnlock: inout AfterUnlock
    ) {
      guard let bridge = registry.bridge else { return }
      main.topic.ownObserverCount += 1
      if main.key.isAll { registry.hasOwnWildcards.set(true) }
      guard main.key.isName else { return }
      let relay: FoundationRelay = main.topic.relay ?? FoundationRelay(main.key, from: bridge)
      main.topic.relay = relay
      if !relay.hasStarted { afterUnlock.doLater { relay.start() } }
    }

    private func stopListening(
      _ registration: Registration,
      in main: Channel,
      afterUnlock: inout AfterUnlock
    ) {
      guard registration.role.isOwnObserver, main.topic.ownObserverCount > 0 else { return }
      main.topic.ownObserverCount -= 1
      guard main.topic.ownObserverCount == 0 else { return }
      if main.key.isAll { main.registry?.hasOwnWildcards.set(false) }
      guard let relay = main.topic.relay else { return }
      main.topic.relay = nil
      relay.silence()
      afterUnlock.doLater { relay.stop() }
    }
  }
}
