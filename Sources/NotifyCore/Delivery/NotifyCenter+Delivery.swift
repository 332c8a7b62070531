// The way of a post: count its depth, find its audience, call it, tidy up.

extension NotifyCenter {
  /// A post nested deeper than this is taken for a cycle.
  static var maximumDepth: Int { 64 }

  /// Runs `body` as one level of posting, unless this thread is in a cycle.
  @inline(__always)
  func asPost(to key: TopicKey, _ body: (CurrentThread) throws -> Void) rethrows {
    guard let thread = beginPost(to: key) else { return }
    defer { finishPost(on: thread) }
    try body(thread)
  }

  /// Starts a level of posting, which the caller finishes. Nil if this thread is in a cycle.
  @inline(__always)
  func beginPost(to key: TopicKey) -> CurrentThread? {
    let thread: CurrentThread = threads.current
    guard thread.pointee.depth < Self.maximumDepth, !thread.pointee.isInCycle else {
      refusePost(to: key, on: thread)
      return nil
    }
    thread.pointee.depth &+= 1
    return thread
  }

  @inline(__always)
  func finishPost(on thread: CurrentThread) {
    thread.pointee.depth &-= 1
    if thread.pointee.depth == 0 { thread.pointee.isInCycle = false }
    registry.doChores()
    thread.pointee.postsUntilSweep &-= 1
    if thread.pointee.postsUntilSweep == 0 {
      thread.pointee.postsUntilSweep = ThreadContext.sweepInterval
      registry.sweepOrphans()
    }
  }

  /// Calls the observers.
  ///
  /// The ways from here are separate functions, with few closures and copies, so that 64 levels of
  /// a debug build fit a 512 KB stack.
  @inline(__always)
  func deliver<Payload>(
    _ payload: Payload,
    to key: TopicKey,
    _ envelope: PostOptions,
    on thread: CurrentThread
  ) {
    if envelope.senderKey == .none, !includesWildcards(envelope) {
      deliverToName(payload, to: key, envelope, on: thread)
    } else {
      deliverMerged(payload, to: key, envelope, on: thread)
    }
  }

  /// Calls `body` with the content of each live registration under a protocol's key, as one post.
  package func post(
    to key: TopicKey,
    _ body: (any UniqueContent) throws -> Void
  ) rethrows {
    guard let thread = beginPost(to: key) else { return }
    var reading: Reading = .init(key, in: registry.names, on: thread)
    defer {
      reading.end(on: thread)
      finishPost(on: thread)
    }
    while let observation = reading.cursor.next() {
      // Safe: only `addUnique` files anything under a protocol, and the snapshot is borrowed.
      try Unmanaged<UniqueRegistration>.fromOpaque(observation.toOpaque())
        ._withUnsafeGuaranteedRef { try $0.withOwnerAlive(body) }
    }
  }

  @inline(__always)
  private func includesWildcards(_ envelope: PostOptions) -> Bool {
    envelope.reachesWildcards && registry.hasWildcards.value
  }

  @inline(__always)
  private func deliverToName<Payload>(
    _ payload: Payload,
    to key: TopicKey,
    _ envelope: PostOptions,
    on thread: CurrentThread
  ) {
    var reading: Reading = .init(key, in: registry.names, on: thread)
    if reading.cursor.callDirectHandlers(with: payload) == .stoppedEarly {
      var audience: Audience = .init()
      audience.named = reading
      deliver(payload, to: key, envelope, among: &audience, on: thread)
    }
    reading.end(on: thread)
  }

  @inline(never)
  private func deliverMerged<Payload>(
    _ payload: Payload,
    to key: TopicKey,
    _ envelope: PostOptions,
    on thread: CurrentThread
  ) {
    var audience: Audience = .init()
    audience.borrow(
      key,
      envelope.senderKey,
      includesWildcards: includesWildcards(envelope),
      in: registry.names,
      on: thread
    )
    if !audience.isNamedOnly
      || audience.named.cursor.callDirectHandlers(with: payload) == .stoppedEarly
    {
      deliver(payload, to: key, envelope, among: &audience, on: thread)
    }
    audience.end(on: thread)
  }

  @inline(never)
  private func deliver<Payload>(
    _ payload: Payload,
    to key: TopicKey,
    _ envelope: PostOptions,
    among audience: inout Audience,
    on thread: CurrentThread
  ) {
    withUnsafePointer(to: payload) { payload in
      var post: Post = .init(payload, to: key, envelope, in: self)
      while let observation = audience.next() {
        observation._withUnsafeGuaranteedRef { $0.receive(&post) }
      }
      if post.hasForward, envelope.mayBeForwarded { forward(&post, on: thread) }
    }
  }

  @inline(never)
  private func refusePost(to key: TopicKey, on thread: CurrentThread) {
    guard !thread.pointee.isInCycle else { return }
    thread.pointee.isInCycle = true
    report(
      .postCycle,
      key,
      """
      Posts are nested more than \(Self.maximumDepth) deep, so nested posts are refused until the \
      outermost returns. Look for a handler that posts what it observes, directly or through \
      other topics.
      """
    )
  }
}
