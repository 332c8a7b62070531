// Keeping a name's last value, and replaying it. A replay is a post of that value to one new observer.

extension Dispatcher {
  /// When a replay on the main actor counts as posted. That holds for the values that were there by then: a
  /// newer one must follow what its poster has queued since.
  struct ReplayStart {
    fileprivate let version: Int64
    fileprivate let mainHorizon: UInt64
  }

  func beginReplayOnMainActor() -> ReplayStart {
    ReplayStart(version: stickyValues.currentVersion, mainHorizon: scheduler.mainLane.horizon)
  }

  /// Posts through a sticky topic, which makes its name sticky if it wasn't.
  func postSticky<Payload: Sendable>(_ payload: Payload, to key: TopicKey, _ options: PostOptions) {
    guard threads.current.counters.nesting != .cut || threads.current.admitsPost else { return }
    var options: PostOptions = options
    let replaced: AnyObject? = keep(payload, under: key, &options)
    post(payload, to: key, options)
    _fixLifetime(replaced)
  }

  /// Gives the keepers a post whose delivery is put off, so that its poster finds the value stored. Returns
  /// the old one.
  func keepAtOnce(
    _ payload: some Sendable,
    to key: TopicKey,
    _ options: inout PostOptions
  ) -> AnyObject? {
    var post: Post = .init(to: key, options)
    var list: BorrowedList<Registration> = registry.borrow(key, from: .none)
    _ = list.advance { registration in
      if registration.role == .keeper { keep(payload, for: registration, &post) }
      return registration.rank == .max
    }
    // With a version, it is passed over by a keeper that comes later, whose value is the newer.
    options.stickyVersion =
      post.options.stickyVersion == 0 ? stickyValues.drawVersion() : post.options.stickyVersion
    return post.replacedValue
  }

  /// What a keeper does with a post of any kind.
  @inline(never)
  func keep(_ payload: some Sendable, for keeper: Registration, _ post: inout Post) {
    func keep<Kept: Sendable>(as _: Kept.Type) {
      guard let kept: Kept = post.event(of: payload).payload(coding: nil, onMismatch: { _ in })
      else { return }
      post.replacedValue = self.keep(kept, under: post.key, &post.options)
    }
    if post.options.stickyVersion == 0 { keep(as: keeper.payloadType) }
  }

  func removeLastValue(of key: TopicKey) -> StickyValues.Value? {
    guard let removed = stickyValues.removeValue(of: key) else { return nil }
    registry.updateKeepers(of: key, from: stickyValues)
    return removed
  }

  /// Replays the last values of an observer's topics, in the order of their posts.
  ///
  /// The observer was added before this reads them, and a post stores its value before it reaches any
  /// observer. So each value comes one way or the other, and its version shows if both.
  func replay(to parts: [(key: TopicKey, registration: Registration)], from start: ReplayStart?) {
    let values: [(StickyValues.Value, Registration)] = parts.compactMap { part in
      stickyValues.value(of: part.key).map { ($0, part.registration) }
    }
    for (value, part) in values.sorted(by: { $0.0.version < $1.0.version }) {
      let horizon: UInt64? = start.flatMap { value.version <= $0.version ? $0.mainHorizon : nil }
      asPost(of: value.event, PostOptions(stickyVersion: value.version)) {
        self.deliver(value.event, to: [part], $0, mainHorizon: horizon)
      }
    }
  }

  /// Returns the old value. Release that last: its `deinit` may post, and that post is the later one.
  private func keep<Payload: Sendable>(
    _ payload: Payload,
    under key: TopicKey,
    _ options: inout PostOptions
  ) -> AnyObject? {
    let values: (new: StickyValues.Value, old: StickyValues.Value?) = stickyValues.keep(
      NotifyEvent(key, payload: payload, sender: nil),
      of: Payload.self
    )
    options.stickyVersion = values.new.version
    if !values.new.isKept { registry.updateKeepers(of: key, from: stickyValues) }
    return values.old
  }
}
