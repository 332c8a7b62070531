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
    // Afterwards, since a handler of diagnostics may post.
    defer { checkUserInfo(of: payload, for: registration, &post) }
    let route: Route? = registration.route
    let lane: Lane = route?.lane ?? scheduler.mainLane
    // A block is shared only while nothing could run the user's code, such as a dropped payload's `deinit`.
    if post.unsubmitted.value?.lane !== lane || route?.mayHoldBack == true
      || registration.role == .task
      || registration.claimsWhenQueued
    {
      post.submitCall()
    }
    if registration.claimsWhenQueued {
      guard registration.claim() else { return }
      // Later posts need not pass it again and again while its call waits.
      registry.unlinkSoon(registration)
    }
    var contents: Call.Contents = contents(of: payload, for: registration, &post)
    let context: CallContext = post.context.value ?? makeContext(for: registration, &post)
    if let task = registration.task {
      guard !registration.isKnownOrphaned() else { return }
      contents.event = post.event(of: payload)
      let run: TaskRun = run(of: task, startingAt: registration, &post)
      return run.append(Call(of: registration, in: lane, contents, context, sticky, run: run))
    }
    var tether: Tether?
    if let route, route.hold != nil || registration.extras?.succession != nil {
      tether = Tether(to: registration, route)
      guard tether != nil else { return }
    }
    let mailbox: Mailbox? = route?.mailbox
    let turnTaker: ObjectIdentifier? =
      registration.traits.contains(.async) ? mailbox.map(ObjectIdentifier.init) : nil
    let work: WorkEntry = enterWork(behind: turnTaker, for: registration, &post)
    let call: Call = .init(
      of: registration,
      in: lane,
      contents,
      context,
      sticky,
      route: mailbox == nil ? nil : route,
      work: work
    )
    call.tether = tether
    if let debounce = route?.buffering.debounce {
      let now: DispatchTime = scheduler.timers.clock.now
      call.timing = Call.Timing(
        endOfPause: debounce.pause.after(now).uptimeNanoseconds,
        limit: debounce.maxWait.after(now).uptimeNanoseconds
      )
    }
    if route?.mayHoldBack != true, lane.takesBlocks {
      call.hasBlock = true
      post.unsubmitted = .init(call)
    }
    let isNewBacklog: Bool = lane.add(call)
    if isNewBacklog { reportBacklog(at: registration, &post) }
  }

  @inline(__always)
  func contents<Payload: Sendable>(
    of payload: Payload,
    for registration: Registration,
    _ post: inout Post
  ) -> Call.Contents {
    var contents: Call.Contents = .init(
      payload: payload,
      taskLocals: scheduler.currentTaskLocals,
      center: self
    )
    if Payload.self == PostedNotification.self { contents.event = post.event(of: payload) }
    if let sender = registration.extras?.senderFilter?.object {
      contents.sender = post.thread.isOnMainQueue ? MainActorHold(sender) : sender
    }
    return contents
  }

  private func run(
    of task: TaskSettings,
    startingAt registration: Registration,
    _ post: inout Post
  ) -> TaskRun {
    if let run = post.run(of: registration) { return run }
    let work: WorkEntry = enterWork(behind: ObjectIdentifier(task.queue), for: registration, &post)
    let run: TaskRun = .init(in: task.queue, work)
    post.queue(listOf: registration, in: run)
    if run.begin() { reportBacklog(at: registration, &post) }
    return run
  }

  private func makeContext(for registration: Registration, _ post: inout Post) -> CallContext {
    let context: CallContext = .init(
      post.key,
      from: post.options.senderKey,
      stickyVersion: post.options.stickyVersion,
      in: scheduler,
      priority: post.options.priority ?? .current,
      isFromMainActor: post.thread.isOnMainQueue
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
  private func enterWork(
    behind turnTaker: ObjectIdentifier?,
    for registration: Registration,
    _ post: inout Post
  ) -> WorkEntry {
    var work: WorkEntry = .init(
      count: scheduler.work.enter(),
      receipt: post.options.receipt.value,
      turnTaker: turnTaker
    )
    guard work.receipt?.enter(turnTaker) == false else { return work }
    work.receipt = nil
    report(
      .invalidArgument,
      post.key,
      """
      postAndWait won't wait for the observer at \(registration.location), whose call can start only \
      after the caller has returned. It is still delivered. Use post here.
      """
    )
    return work
  }

  private func reportBacklog(at registration: Registration, _ post: inout Post) {
    post.submitCall()
    report(
      .backlog,
      post.key,
      """
      \(backlogThreshold) calls are waiting in the line of the observer at \(registration.location). \
      Look for a stalled actor, queue or task. To bound the line, observe with .latest or \
      .buffered(newest:), or post with postAndWait.
      """
    )
  }
}
