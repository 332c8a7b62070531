// Keeping a name's last value, and replaying it. A replay is a post of that value to one new observer.

extension Dispatcher {
  /// When a replay on the main actor counts as posted. That holds for the values that were there by then: a
  /// newer one must follow what its poster has queued since.
  struct ReplayStart {
    fileprivate let version: Int64
    fileprivate let mainHorizon: UInt64
  }

  func beginReplayOnMainActor() -> ReplayStart {
    ReplayStart(version: registry.stickyClock.value, mainHorizon: scheduler.mainLane.horizon)
  }

  /// Posts through a sticky topic, which makes its name sticky if it wasn't. An event is kept as `kept`.
  @inline(__always)
  func postSticky<Payload: Sendable>(
    _ payload: Payload,
    keeping kept: Payload,
    to key: TopicKey,
    _ options: PostOptions
  ) {
    let thread: ThreadContext = threads.current
    guard thread.counters.nesting != .cut || thread.admitsPost else { return }
    let stored: Registry.Stored = registry.store(kept, under: key, on: thread)
    var options: PostOptions = options
    options.stickyVersion = stored.version
    postMerged(payload, to: key, options, on: thread)
    _fixLifetime(stored.replaced)
  }

  /// Has the name's keepers store a post of any kind, unless they have had it. Returns the old value.
  ///
  /// The post then has a version, so that it is passed over by a keeper that comes later, whose value is the
  /// newer.
  @inline(never)
  func keep(_ payload: some Sendable, to key: TopicKey, _ options: inout PostOptions) -> LastValue?
  {
    guard options.stickyVersion == 0 else { return nil }
    var stored: Registry.Stored?
    func keep<Kept: Sendable>(as _: Kept.Type) {
      let event: NotifyEvent = .init(key, payload: options.event(of: payload, to: key), sender: nil)
      guard let kept: Kept = event.payload(coding: nil, onMismatch: { _ in }) else { return }
      stored = registry.store(kept, under: key, on: .current)
    }
    var list: BorrowedList<Registration> = registry.borrow(key, from: .none)
    _ = list.advance { registration in
      if registration.role == .keeper { keep(as: registration.payloadType) }
      return registration.rank == .max && stored == nil
    }
    options.stickyVersion = stored?.version ?? registry.drawVersion()
    return stored?.replaced
  }

  /// One that has come since `audience` was picked may have been replayed the old value.
  func addingNewStickyObservers(
    of key: TopicKey,
    from sender: SenderKey,
    to audience: [Registration]
  ) -> [Registration] {
    let current: [Registration] = registry.audience(of: key, from: [sender]).registrations
    return Set(audience).union(current.filter { $0.traits.contains(.sticky) })
      .sorted { $0.precedes($1) }
  }

  /// Replays the last values of an observer's topics, in the order of their posts.
  ///
  /// The observer was added before this reads them, and a post stores its value before it reads its
  /// observers. So each value comes one way or the other, and its version shows if both.
  func replay(to parts: [Registration.Part], from start: ReplayStart?) {
    let values: [(LastValue, Registration.Part)] = parts.compactMap { part in
      registry.lastValue(of: part.key).map { ($0, part) }
    }
    for (value, part) in values.sorted(by: { $0.0.version < $1.0.version }) {
      let horizon: UInt64? = start.flatMap { value.version <= $0.version ? $0.mainHorizon : nil }
      let event: NotifyEvent = value.event(part.key)
      asPost(of: event, PostOptions(stickyVersion: value.version, isReplay: true)) {
        self.deliver(
          event,
          to: self.tracers(of: part.key) + [part.registration],
          $0,
          mainHorizon: horizon
        )
      }
    }
  }
}
