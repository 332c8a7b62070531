extension Registry {
  /// Everything that a registry's writers share. Its methods run under the registry's lock, so
  /// they run no user code: whatever could be a last reference goes to the `AfterUnlock`.
  struct State: ~Copyable {
    private var channels: ConcurrentTable<Channel>.Writer = .init()
    /// Ticks with each change. Gives registrations their order, and snapshots their version.
    private var clock: UInt64 = 0
    /// `once` registrations that posts no longer see, and whose call can still be cancelled.
    private var spent: [TopicKey: Set<Registration>] = [:]
    /// A registration that the writer should check, once it has unlocked, for being an orphan.
    var suspect: Registration?
    /// Those whose relay has lost its last observer since the last sweep. It may have gained one again.
    var idleChannels: Deque<Channel> = .init()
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
      return (candidates ?? shortest.registrations.all).keeping {
        $0.place.owner.ifSome { $0 === owner } == true && (topic == nil || $0.channel?.key == topic)
      }
    }

    /// Adds `registration`. In the same step it hides from posts one that it replaces in its channel, which
    /// the caller then removes. False, and nothing changes, if the owner allows no weak reference.
    @discardableResult
    mutating func add(
      _ registration: Registration,
      replacing predecessor: Registration? = nil,
      to key: TopicKey,
      _ ownership: Ownership,
      sender: AnyObject? = nil,
      in registry: Registry,
      afterUnlock: inout AfterUnlock
    ) -> Bool {
      let isOnMainActor: Bool = MainQueue.isCurrent
      guard owners.insert(registration, ownership, sender: sender, isOnMainActor: isOnMainActor)
      else { return false }
      if let type = registration.storedExtras.ifSome({ $0.stickyOrder?.type }) ?? nil {
        countReason(toKeep: type, by: 1, for: key, in: registry, afterUnlock: &afterUnlock)
      }
      if ownership.isOfMainActor { registry.hasHadMainActorHandler.set(true) }
      if registration.isEndAwaited { awaitedEndCount += 1 }

      registration.place.channel = .init(occupy(key, .none, in: registry))
      registration.place.channel.ifSome { main in
        if key.isAll { registry.hasWildcards.set(true) }
        if registration.role.isOwnObserver, registry.bridge != nil {
          startListening(in: main, of: registry, afterUnlock: &afterUnlock)
        }
        if let predecessor { stopListening(predecessor, in: main, afterUnlock: &afterUnlock) }
      }
      if let sender = registration.sender?.address {
        let channel: Channel = occupy(key, sender, in: registry)
        registration.channel?.topic.senderChannels[sender] = channel
        registration.place.channel = .init(channel)
      }
      registration.place.channel.ifSome { channel in
        // A list that grows has its newcomers look for orphans.
        if channel.count > channel.countAtLastLook, registry.writerTidies {
          (channel.countAtLastLook, suspect) = (channel.count, channel.nextInRotation())
        }
        list(registration, replacing: predecessor, in: channel, afterUnlock: &afterUnlock)
      }
      return true
    }

    /// Removes the registrations of an object that is gone.
    mutating func removeOrphans(of record: Owner, afterUnlock: inout AfterUnlock) {
      if record.isPaused { record.isPaused = false }
      record.registrations.all.visitEach { orphan in
        guard orphan.place.owner.ifSome({ $0 === record }) == true || !orphan.outlastsSender
        else { return }
        remove(orphan, .sweep, afterUnlock: &afterUnlock)
      }
    }

    /// Ends `registration`, and takes it out of every table. The second time, it only ends one that was
    /// replaced.
    mutating func remove(
      _ registration: Registration,
      _ cause: Registration.Removal = .end,
      afterUnlock: inout AfterUnlock
    ) {
      guard registration.markRemoved(cause) else {
        if cause != .succession, registration.isReplaced {
          afterUnlock.doLater { registration.endAsPredecessor() }
        }
        return
      }
      if registration.isListed {
        unlist(registration, afterUnlock: &afterUnlock)
      } else if !spent.isEmpty, let key = registration.channel?.key {
        spent[key]?.removeAndShrink(registration)
        if spent[key]?.isEmpty == true { spent.removeAndShrink(key) }
      }
      owners.remove(registration)
      if registration.isEndAwaited { awaitedEndCount -= 1 }
      if cause != .succession, let paused = registration.pausedCalls {
        afterUnlock.doLater { paused.dropCalls(of: registration) }
      }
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
      stopIdleRelays(afterUnlock: &afterUnlock)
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

    private mutating func list(
      _ registration: Registration,
      replacing predecessor: Registration?,
      in channel: Channel,
      afterUnlock: inout AfterUnlock
    ) {
      clock += 1
      channel.add(registration, replacing: predecessor, version: clock, afterUnlock: &afterUnlock)
      if let versions = registration.versions {
        channel.topic.uniques[versions.identity] = registration
        afterUnlock.releaseLater(versions.latest.exchange(registration))
      }
      registration.storedExtras.ifSome {
        afterUnlock.releaseLater($0.succession?.latest.exchange(registration))
      }
    }

    /// Takes `registration` out of what posts see.
    private mutating func unlist(_ registration: Registration, afterUnlock: inout AfterUnlock) {
      registration.place.channel.ifSome {
        unlist(registration, from: $0, afterUnlock: &afterUnlock)
      }
    }

    private mutating func unlist(
      _ registration: Registration,
      from channel: Channel,
      afterUnlock: inout AfterUnlock
    ) {
      clock += 1
      channel.remove(registration, version: clock, afterUnlock: &afterUnlock)
      if let versions = registration.versions {
        channel.topic.uniques.removeAndShrink(versions.identity)
        _ = versions.latest.exchange(nil)
      }
      if registration.role == .keeper {
        channel.topic.keepers.removeAll { $0.registration === registration }
      }
      guard channel.sender != .none else {
        stopListening(registration, in: channel, afterUnlock: &afterUnlock)
        return vacateIfEmpty(channel)
      }
      guard let main = self.channel(channel.key) else { return }
      stopListening(registration, in: main, afterUnlock: &afterUnlock)
      if channel.isEmpty { main.topic.senderChannels.removeAndShrink(channel.sender) }
      vacateIfEmpty(channel)
      vacateIfEmpty(main)
    }

    mutating func vacateIfEmpty(_ channel: Channel) {
      guard channel.isEmpty, let registry = channel.registry else { return }
      channels.vacate(channel, in: registry.channels)
      if channel.key.isAll, channel.sender == .none { registry.hasWildcards.set(false) }
    }
  }
}
