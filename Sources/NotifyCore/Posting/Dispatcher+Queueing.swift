// How a post queues a call that can't run inside it.

import Dispatch

extension Dispatcher {
  @inline(never)
  func enqueue<Payload: Sendable>(
    _ payload: Payload,
    for registration: Registration,
    _ sticky: StickyTicket?,
    _ post: inout Post
  ) {
    post.note(.queued, at: registration)
    if sticky != nil || post.openCall.ifSome({ $0.take(registration) }) != true {
      makeCall(with: payload, for: registration, sticky, &post)
    }
    // Afterwards, since a handler of diagnostics may post.
    checkUserInfo(of: payload, for: registration, &post)
  }

  @inline(never)
  private func makeCall<Payload: Sendable>(
    with payload: Payload,
    for registration: Registration,
    _ sticky: StickyTicket?,
    _ post: inout Post
  ) {
    @inline(__always)
    func makeCall(on route: Route) {
      self.makeCall(with: payload, for: registration, in: route.lane, sticky, &post)
    }
    if registration.withRoute(makeCall) == nil {
      self.makeCall(with: payload, for: registration, in: scheduler.mainLane, sticky, &post)
    }
  }

  @inline(never)
  private func makeCall<Payload: Sendable>(
    with payload: Payload,
    for registration: Registration,
    in lane: Lane,
    _ sticky: StickyTicket?,
    _ post: inout Post
  ) {
    let traits: Registration.Traits = registration.traits
    let mayHoldBack: Bool = traits.contains(.async | .buffered)
    // A block is shared only while nothing could run the user's code, such as a dropped payload's `deinit`.
    if mayHoldBack || registration.role == .task || registration.claimsWhenQueued
      || post.openCall.ifSome({ $0.lane === lane && $0.hasBlock }) != true
    {
      post.submitCall(in: self)
    }
    if registration.claimsWhenQueued {
      guard registration.claim() else {
        return post.note(.init(skipping: registration), at: registration)
      }
      // Later posts need not pass it again and again while its call waits.
      registry.unlinkSoon(registration)
    }
    let context: CallContext = context(for: registration, &post)
    guard registration.role != .task else {
      return makeTask(with: payload, for: registration, in: lane, context, sticky, &post)
    }
    let route: Route? = traits.contains(.hasMailbox) ? registration.route : nil
    let key: CanonicalKey? = traits.contains(.buffered) ? registration.key(of: payload) : nil
    var tether: Tether?
    if let route, route.hold != nil || registration.extras?.succession != nil {
      tether = Tether(to: registration, route)
      guard tether != nil else { return post.note(.ownerIsGone, at: registration) }
    }
    let turnTaker: ObjectIdentifier? = traits.contains(.async) ? route?.mailboxID : nil
    let call: Call = .init(
      of: registration,
      in: lane,
      work: enterWork(behind: turnTaker, for: registration, &post),
      contents(of: payload, under: key, for: registration, &post),
      context,
      sticky,
      route: route
    )
    if tether != nil { call.tether = tether }
    if traits.contains(.debounced), let debounce = route?.buffering.debounce {
      let now: DispatchTime = scheduler.timers.clock.now
      call.timing = Call.Timing(
        endOfPause: debounce.pause.after(now).uptimeNanoseconds,
        limit: debounce.maxWait.after(now).uptimeNanoseconds
      )
    }
    if mayHoldBack, post.options.hasStandIn, let standIn = Call.current {
      call.takeOver(from: standIn)
    }
    send(call, mayBeHeldBack: mayHoldBack, &post)
  }

  @inline(__always)
  func send(_ call: Call, mayBeHeldBack: Bool = false, _ post: inout Post) {
    guard mayBeHeldBack || !call.lane.takesBlocks else {
      call.hasBlock = true
      return post.open(call, in: self)
    }
    post.submitCall(in: self)
    if call.lane.add(call) { reportBacklog(at: call.registration, post.key) }
    if post.options.tracing != .off, call.isHeldBack { post.note(.held, at: call.registration) }
  }

  @inline(__always)
  func context(for registration: Registration, _ post: inout Post) -> CallContext {
    post.context.value ?? makeContext(for: registration, &post)
  }

  @inline(__always)
  private func makeTask(
    with payload: some Sendable,
    for task: Registration,
    in lane: Lane,
    _ context: consuming CallContext,
    _ sticky: StickyTicket?,
    _ post: inout Post
  ) {
    guard !task.isKnownOrphaned() else { return post.note(.ownerIsGone, at: task) }
    let run: TaskRun? =
      post.run(of: task) ?? task.withTask { beginRun(in: $0.queue, at: task, &post) }
    let call: Call = .init(
      of: task,
      in: lane,
      work: nil,
      contents(of: payload, for: task, &post),
      context,
      sticky,
      run: run
    )
    if call.mayHaveFollowers { post.open(call, in: self) } else { call.run?.append(call) }
  }

  @inline(__always)
  func contents<Payload: Sendable>(
    of payload: Payload,
    under key: CanonicalKey? = nil,
    for registration: Registration,
    _ post: inout Post
  ) -> Call.Contents {
    let needsEvent: Bool =
      Payload.self == PostedNotification.self
      || (registration.role == .task && post.needsEventBesidePayload)
    // Only a call that is dropped may be released off the main actor.
    let needsHold: Bool =
      registration.traits.contains(.confined) && registration.traits.contains(.buffered)
    let hasExtras: Bool =
      needsEvent || needsHold || key != nil || registration.traits.contains(.fromSender)
      || scheduler.propagatesTaskLocals
    return Call.Contents(
      payload: payload,
      center: self,
      extras: hasExtras
        ? extras(
          for: registration,
          needsEvent ? post.sharedEvent(of: payload) : nil,
          key,
          needsHold ? MainActorHold(ofValueOnMainActor: payload) : nil,
          on: post.thread
        ) : nil
    )
  }

  @inline(never)
  private func extras(
    for registration: Registration,
    _ event: Box<NotifyEvent>?,
    _ key: CanonicalKey?,
    _ payloadHold: MainActorHold?,
    on thread: ThreadContext
  ) -> Box<Call.Contents.Extras> {
    let sender: AnyObject? = registration.extras?.senderFilter?.object.map {
      thread.isOnMainQueue ? MainActorHold($0) : $0
    }
    return Box(
      .init(
        taskLocals: scheduler.currentTaskLocals,
        event: event,
        sender: sender,
        key: key,
        payloadHold: payloadHold
      )
    )
  }

  private func beginRun(in queue: TaskQueue, at task: Registration, _ post: inout Post) -> TaskRun {
    let run: TaskRun = .init(
      in: queue,
      enterWork(behind: ObjectIdentifier(queue), for: task, &post)
    )
    post.queue(listOf: task, in: run)
    if run.begin(on: post.thread) { reportBacklog(at: task, post.key) }
    return run
  }

  @discardableResult
  func makeContext(
    for registration: Registration,
    trace: PostTrace? = nil,
    _ post: inout Post
  ) -> CallContext {
    let context: CallContext = .init(
      post.key,
      from: post.options.senderKey,
      stickyVersion: post.options.stickyVersion,
      in: scheduler,
      priority: post.options.priority ?? .current,
      isFromMainActor: post.thread.isOnMainQueue,
      isAwaited: post.options.isAwaited,
      trace: trace
    )
    post.context = .init(context)
    guard context.claimCycle() else { return context }
    report(
      .postCycle,
      post.key,
      """
      \(CallContext.chainThreshold) posts in a row were each made by a waiting call of the one \
      before, now for the observer at \(registration.location). They are still delivered. Look for a \
      handler that posts what it observes, directly or through other topics.
      """
    )
    return context
  }

  /// Counts work for the flushes, and for the post's receipt unless waiting for it could never end.
  @inline(__always)
  func enterWork(
    behind turnTaker: ObjectIdentifier?,
    for registration: Registration,
    _ post: inout Post
  ) -> WorkEntry {
    let isAwaited: Bool =
      post.options.isAwaited && enterReceipt(behind: turnTaker, for: registration, &post)
    return WorkEntry(
      count: scheduler.work.enter(on: post.thread),
      receipt: isAwaited ? post.options.receipt.value : nil,
      turnTaker: turnTaker
    )
  }

  private func enterReceipt(
    behind turnTaker: ObjectIdentifier?,
    for registration: Registration,
    _ post: inout Post
  ) -> Bool {
    guard post.options.receipt.value?.enter(turnTaker) == false else { return true }
    report(
      .invalidArgument,
      post.key,
      """
      postAndWait won't wait for the observer at \(registration.location), whose call can start only \
      after the caller has returned. It is still delivered. Use post here.
      """
    )
    return false
  }
}

extension Reporter {
  func reportBacklog(at registration: Registration, _ key: TopicKey) {
    report(
      .backlog,
      key,
      """
      \(backlogThreshold) calls are waiting in the line of the observer at \(registration.location). \
      Look for a stalled actor, queue or task, or a paused owner. To bound the line, observe with .latest or \
      .buffered(newest:), or post with postAndWait.
      """
    )
  }
}
