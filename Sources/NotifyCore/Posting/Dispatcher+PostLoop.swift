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
    let moveCount: Int64 = options().senderKey == .none ? 0 : registry.moveCount.value
    guard options().receipt == nil, _fastPath(!includesWildcards(options())),
      _fastPath(options().senderKey == .none)
        || !registry.hasChannel(key, options().senderKey, on: thread)
    else { return deliverMerged(payload, to: key, options(), on: thread) }
    var list: BorrowedList<Registration> = registry.borrowUnfiltered(key, on: thread)
    guard _fastPath(options().senderKey == .none) || registry.moveCount.value == moveCount else {
      list.end()
      return deliverMerged(payload, to: key, options(), on: thread)
    }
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
    var post: Post = .init(to: event.key, options, mainHorizon: mainHorizon)
    for registration in audience {
      registration.whileInUse { offer(event, to: registration, &post) }
    }
    post.end()
    MainChores.runIfOverdue()
  }

  @inline(__always)
  private func includesWildcards(_ options: PostOptions) -> Bool {
    options.reachesWildcards && registry.hasWildcards.value
  }

  @inline(never)
  private func deliver<Payload: Sendable>(
    _ payload: Payload,
    to key: TopicKey,
    _ options: PostOptions,
    toRestOf list: consuming BorrowedList<Registration>,
    _ wasMainActorFree: Bool,
    on thread: ThreadContext
  ) {
    var rest: MergedCursor<Registration> = .init(list, on: thread)
    deliver(payload, to: key, options, among: &rest, wasMainActorFree)
    rest.end()
  }

  @inline(never)
  private func deliverMerged<Payload: Sendable>(
    _ payload: Payload,
    to key: TopicKey,
    _ options: PostOptions,
    on thread: ThreadContext
  ) {
    var lists: MergedCursor<Registration> = registry.readMissingNoMove {
      registry.borrowMerged(
        key,
        options.senderKey,
        includesWildcards: includesWildcards(options),
        on: thread
      )
    }
    deliver(payload, to: key, options, among: &lists, false)
    lists.end()
  }

  @inline(never)
  private func deliver<Payload: Sendable>(
    _ payload: Payload,
    to key: TopicKey,
    _ options: PostOptions,
    among registrations: inout MergedCursor<Registration>,
    _ wasMainActorFree: Bool
  ) {
    var post: Post = .init(to: key, options, mainHorizon: wasMainActorFree ? 0 : nil)
    registrations.visitEach {
      if post.options.reach == .center || $0.role.isOwnObserver { offer(payload, to: $0, &post) }
    }
    post.end()
    if post.options.reach != options.reach { bridge?.forward(post.event(of: payload).notification) }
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
      registration.callIfPlain(payload, on: thread) {
        guard wasMainActorFree || thread.isMainThread || MainQueue.isCurrent, isMainLaneEmpty else {
          return false
        }
        wasMainActorFree = true
        return true
      } onError: {
        reportFailure(of: registration, $0)
      }
    }
  }

  @inline(never)
  private func reportFailure(of registration: Registration, _ error: any Error) {
    registration.fail(with: error, registration.channel?.key, [], self)
  }

  private var isMainLaneEmpty: Bool {
    @inline(never) get { scheduler.mainLane.backlog.count == 0 }
  }
}
