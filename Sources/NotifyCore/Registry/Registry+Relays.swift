// A name's first observer starts its relay. Adding and removing a Foundation observer takes several times as
// long as a screen's whole life here, so the relay outlasts the name's last observer, muted, until a sweep.

extension Registry.State {
  /// Past so many idle relays, each new one stops the oldest.
  private static var idleRelayLimit: Int { 64 }

  /// Counts one more of the center's own observers, and sees that Foundation's posts reach it.
  mutating func startListening(
    in main: Channel,
    of registry: Registry,
    afterUnlock: inout AfterUnlock
  ) {
    main.ownObserverCount += 1
    if main.key.isAll { registry.hasOwnWildcards.set(true) }
    guard main.key.isName, main.ownObserverCount == 1 || !main.hasStartedRelay,
      let bridge = registry.bridge
    else { return }
    let (relay, isNew): (FoundationRelay, Bool) = (
      main.relay ?? FoundationRelay(main.key, from: bridge), main.relay == nil
    )
    if isNew { main.relay = relay }
    relay.isMuted = false
    main.hasStartedRelay = relay.hasStarted
    guard !main.hasStartedRelay else { return }
    let replaced: FoundationRelay? =
      isNew && idleChannels.count > Self.idleRelayLimit ? takeIdleRelay() : nil
    afterUnlock.doLater {
      replaced?.stop()
      relay.start()
    }
  }

  mutating func stopListening(
    _ registration: Registration,
    in main: Channel,
    afterUnlock: inout AfterUnlock
  ) {
    guard registration.role.isOwnObserver, main.ownObserverCount > 0 else { return }
    main.ownObserverCount -= 1
    guard main.ownObserverCount == 0 else { return }
    if main.key.isAll { main.registry?.hasOwnWildcards.set(false) }
    guard let relay = main.relay else { return }
    relay.isMuted = true
    guard !main.wasIdle else { return }
    if idleChannels.isEmpty { afterUnlock.doLater { main.registry?.noteUse() } }
    main.wasIdle = true
    idleChannels.append(main)
  }

  mutating func stopIdleRelays(afterUnlock: inout AfterUnlock) {
    var relays: [FoundationRelay] = []
    while let relay = takeIdleRelay() { relays.append(relay) }
    if !relays.isEmpty { afterUnlock.doLater { FoundationRelay.stopSoon(relays) } }
  }

  private mutating func takeIdleRelay() -> FoundationRelay? {
    while let channel = idleChannels.popFirst() {
      channel.wasIdle = false
      guard channel.ownObserverCount == 0, let relay = channel.relay else { continue }
      channel.relay = nil
      vacateIfEmpty(channel)
      return relay
    }
    return nil
  }
}
