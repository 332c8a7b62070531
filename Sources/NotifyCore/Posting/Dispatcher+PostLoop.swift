// The post loop: borrow the registrations, and give each the post.
//
// The ways through it are separate functions, with few closures and copies, so that a debug
// build nests deep on a small stack.

extension Dispatcher {
  @inline(__always)
  func deliver<Payload: Sendable>(
    _ payload: Payload,
    to key: TopicKey,
    _ options: @autoclosure () -> PostOptions,
    on thread: ThreadContext
  ) {
    // `options` is a closure so that a plain post never stores them.
    guard _fastPath(mayBePlain(options())) else {
      return deliverMerged(payload, to: key, options(), on: thread)
    }
    var list: BorrowedList<Registration> = registry.borrowUnfiltered(key, on: thread)
    var wasMainActorFree: Bool = false
    if callPlainHandlers(in: &list, with: payload, &wasMainActorFree, on: thread) {
      list.end()
    } else {
      deliver(payload, to: key, options(), toRestOf: list, wasMainActorFree, on: thread)
    }
  }

  /// For a post whose registrations were picked beforehand.
  func deliver(
    _ event: NotifyEvent,
    to audience: [Registration],
    _ options: PostOptions,
    mainHorizon: UInt64? = nil
  ) {
    var options: PostOptions = options
    var (audience, replaced): ([Registration], LastValue?) = (audience, nil)
    if audience.contains(where: { $0.role == .keeper }) {
      replaced = keep(event, to: event.key, &options)
      audience = addingNewStickyObservers(of: event.key, from: options.senderKey, to: audience)
    }
    Post.perform(in: self, to: event.key, options, mainHorizon: mainHorizon, on: .current) { post in
      for registration in audience where registration.role != .keeper {
        registration.whileInUse { offerInOwnUse(event, to: registration, &post) }
      }
    }
    _fixLifetime(replaced)
    MainChores.runIfOverdue()
  }

  @inline(__always)
  private func mayBePlain(_ options: PostOptions) -> Bool {
    !options.isAwaited && _fastPath(options.senderKey == .none) && !includesWildcards(options)
  }

  @inline(__always)
  private func includesWildcards(_ options: PostOptions) -> Bool {
    options.reachesWildcards && registry.hasWildcards.value
  }

  /// For a post that may have more than one list, or is not plain.
  @inline(__always)
  func deliverMerged(
    _ payload: some Sendable,
    to key: TopicKey,
    _ options: PostOptions,
    on thread: ThreadContext
  ) {
    if !includesWildcards(options) {
      deliverByName(payload, to: key, options, on: thread)
    } else if options.senderKey == .none {
      deliverWithWildcards(payload, to: key, options, on: thread)
    } else {
      deliverFromSenderWithWildcards(payload, to: key, options, on: thread)
    }
  }

  @inline(never)
  private func deliverByName(
    _ payload: some Sendable,
    to key: TopicKey,
    _ options: PostOptions,
    on thread: ThreadContext
  ) {
    var lists: ListPair<Registration> = registry.readMissingNoMove {
      registry.borrowPair(key, from: options.senderKey, on: thread)
    }
    var wasMainActorFree: Bool = false
    if !lists.second.isAtEnd || options.isAwaited || options.stickyVersion != 0
      || !callPlainHandlers(in: &lists.first, with: payload, &wasMainActorFree, on: thread)
    {
      offer(payload, to: key, options, lists.first.hasKeeper, wasMainActorFree, on: thread) {
        lists.visitEach($0)
      }
    }
    lists.end()
  }

  @inline(never)
  private func deliverWithWildcards(
    _ payload: some Sendable,
    to key: TopicKey,
    _ options: PostOptions,
    on thread: ThreadContext
  ) {
    var lists: ListPair<Registration> = registry.borrowWithWildcards(key, on: thread)
    offer(payload, to: key, options, lists.first.hasKeeper, on: thread) { lists.visitEach($0) }
    lists.end()
  }

  @inline(never)
  private func deliverFromSenderWithWildcards(
    _ payload: some Sendable,
    to key: TopicKey,
    _ options: PostOptions,
    on thread: ThreadContext
  ) {
    var wildcards: ListPair<Registration> = .init(.init(on: thread), .init(on: thread))
    var named: ListPair<Registration> = registry.readMissingNoMove {
      wildcards = registry.borrowPair(.all, from: options.senderKey, on: thread)
      return registry.borrowPair(key, from: options.senderKey, on: thread)
    }
    offer(payload, to: key, options, named.first.hasKeeper, on: thread) {
      named.visitEach(mergedWith: &wildcards, $0)
    }
    named.end()
    wildcards.end()
  }

  @inline(never)
  private func deliver(
    _ payload: some Sendable,
    to key: TopicKey,
    _ options: PostOptions,
    toRestOf list: consuming BorrowedList<Registration>,
    _ wasMainActorFree: Bool,
    on thread: ThreadContext
  ) {
    var rest: ListPair<Registration> = .init(list, .init(on: thread))
    offer(payload, to: key, options, rest.first.hasKeeper, wasMainActorFree, on: thread) {
      rest.visitEach($0)
    }
    rest.end()
  }

  /// Offers a post to each registration that `walk` comes to.
  @inline(__always)
  private func offer(
    _ payload: some Sendable,
    to key: TopicKey,
    _ options: PostOptions,
    _ hasKeeper: @autoclosure () -> Bool,
    _ wasMainActorFree: Bool = false,
    on thread: ThreadContext,
    walk: (_ visit: (Registration) -> Void) -> Void
  ) {
    guard options.stickyVersion != 0 || !hasKeeper() else {
      return keepAndDeliver(payload, to: key, options, on: thread)
    }
    var isForwarded: Bool = false
    Post.perform(in: self, to: key, options, mainHorizon: wasMainActorFree ? 0 : nil, on: thread) {
      post in
      walk { if $0.role != .keeper { offer(payload, to: $0, &post) } }
      isForwarded = post.options.reach != options.reach
    }
    if isForwarded { forward(payload, to: key, options) }
  }

  /// It reads the lists again, since an observer that has come meanwhile was replayed the old value.
  @inline(never)
  private func keepAndDeliver(
    _ payload: some Sendable,
    to key: TopicKey,
    _ options: PostOptions,
    on thread: ThreadContext
  ) {
    var options: PostOptions = options
    let replaced: LastValue? = keep(payload, to: key, &options)
    deliverMerged(payload, to: key, options, on: thread)
    _fixLifetime(replaced)
  }

  @inline(never)
  private func forward(_ payload: some Sendable, to key: TopicKey, _ options: PostOptions) {
    bridge?.forward(options.event(of: payload, to: key).notification)
  }

  /// The common case: handlers of exactly the posted type that can run here and now. Returns false
  /// if it stopped at a registration that needs more.
  @inline(__always)
  private func callPlainHandlers<Payload>(
    in list: inout BorrowedList<Registration>,
    with payload: Payload,
    _ wasMainActorFree: inout Bool,
    on thread: ThreadContext
  ) -> Bool {
    list.advance { registration in
      registration.callIfPlain(payload, unless: .fromSender | .sticky, on: thread) {
        guard isMainLaneEmpty else { return false }
        if _slowPath(!wasMainActorFree) { wasMainActorFree = thread.isOnMainQueue }
        return wasMainActorFree
      } onError: {
        reportFailure(of: registration, $0)
      }
    }
  }

  @inline(never)
  private func reportFailure(of registration: Registration, _ error: any Error) {
    registration.fail(with: error, registration.channel?.key, [], self)
  }

  @inline(never)
  func reportFailure(of registration: Registration, _ error: any Error, in post: borrowing Post) {
    registration.fail(with: error, post.key, [], self, origin: post.options.origin)
  }

  var isMainLaneEmpty: Bool {
    @inline(__always) get { scheduler.mainLane.backlog.count == 0 }
  }
}
