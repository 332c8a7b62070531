/// A handler with anything between a post and a plain call: a filter, a replay, a decoder, `once`,
/// a buffer, or an actor or queue to wait for.
///
/// Unchecked: as `Registration`. `asyncClosure` is taken only when no call can be running, and
/// `members` is guarded by the registry's lock.
final class RoutedRegistration<Payload: Sendable>: CallTarget, @unchecked Sendable {
  /// What few observers have, kept apart so that the others stay small.
  private final class Extras: @unchecked Sendable {
    var coding: TopicCoding<Payload>?
    var filter: (@Sendable (Payload) -> Bool)?
    var buffering: Buffering = .init()
    var buffer: CallBuffer?
    var debouncer: Debouncer?
    var lock: RecursiveLock?
    var members: [Registration] = []
  }

  let destination: Destination
  let gate: ReplayGate?
  let scheduler: Scheduler
  private let lane: Lane?
  private let filter: SenderFilter?
  private let order: StickyOrder?
  private let extras: Extras?
  private var asyncClosure: AsyncClosure<Payload>?
  private let isOnce: Bool
  private let isAsync: Bool
  private let mayRunInline: Bool
  /// Whether a post that passes the sender filter has nothing more to pass, and nowhere to wait.
  private let isImmediate: Bool

  init(_ listener: Listener<Payload>, filter: SenderFilter?, scheduler: Scheduler) {
    let (topic, handler): (NotifyTopic<Payload>, Handler<Payload>) = (
      listener.topic, listener.handler
    )
    let isNeverInline: Bool = topic.options?.value.buffering.isNeverInline == true
    self.scheduler = scheduler
    self.filter = filter
    isOnce = listener.options.isOnce
    asyncClosure = handler.asyncClosure
    isAsync = handler.asyncClosure != nil
    mayRunInline = !isAsync && !isNeverInline
    destination =
      isNeverInline && handler.destination.isPostingThread ? .background : handler.destination
    lane =
      isAsync
      ? AsyncLane(hasAsyncCalls: true) : scheduler.lane(for: destination, owner: handler.owner)
    order = topic.isSticky ? StickyOrder() : nil
    gate = topic.isSticky && filter == nil ? ReplayGate(scheduler) : nil
    extras = topic.coding != nil || topic.options != nil || listener.lock != nil ? Extras() : nil
    isImmediate = mayRunInline && destination.isPostingThread && extras == nil && order == nil
    switch handler.body {
    case .synchronous(let closure): super.init(listener.options, closure: closure, route: .indirect)
    case .asynchronous(_, let owner): super.init(listener.options, owner: owner)
    }
    if handler.isMainBound, ownerID != nil { bindToMainActor() }
    if let extras { fill(extras, from: listener) }
  }

  /// A synchronous main-actor handler with no options: what most screens add.
  init(
    onMainActor closure: ErasedClosure<Payload>,
    _ options: ObserverOptions,
    scheduler: Scheduler
  ) {
    self.scheduler = scheduler
    (destination, lane) = (Destination(.mainActor), scheduler.mainLane)
    (filter, gate, order, extras) = (nil, nil, nil, nil)
    (isOnce, isAsync, mayRunInline, isImmediate) = (false, false, true, false)
    super.init(options, closure: closure, route: .directOnMainActor)
    if ownerID != nil { bindToMainActor() }
  }

  deinit {
    if destination.needsHandOver, let captures = takeCaptures(&asyncClosure) {
      scheduler.release(captures, at: destination)
    }
    if isAsync { Captures.release(&asyncClosure) }
  }

  override var senderFilter: SenderFilter? { filter }

  override var companions: [Registration] { extras?.members ?? [] }

  override var details: [String] {
    let waiting: Int64 = lane?.waitingCount ?? 0
    let dropped: Int64 = extras?.buffer?.droppedCount ?? 0
    let details: [String?] = [
      filter.map { "from \($0.summary)" }, destination.summary, isAsync ? "async" : nil,
      isOnce ? "once" : nil, extras?.filter == nil ? nil : "filtered", extras?.buffering.summary,
      waiting > 0 ? "\(waiting) waiting in its line" : nil,
      dropped > 0 ? "\(dropped) dropped" : nil,
    ]
    return details.compactMap { $0 }
  }

  /// Sets the registrations that hear the topics of an `anyOf`. Call it before adding this one.
  func adopt(_ members: [Registration]) { extras?.members = members }

  override func detach(afterUnlock: inout AfterUnlock) -> [Registration] {
    if isAsync || extras?.debouncer != nil {
      afterUnlock.doLater { [self] in
        extras?.debouncer?.release()
        if isAsync { (lane as? AsyncLane)?.cancelAll() }
      }
    }
    guard let extras else { return [] }
    defer { extras.members = [] }
    return extras.members
  }

  override func receive(_ post: inout Post) {
    guard isActive else { return }
    if let filter, !passes(filter, &post) { return }
    if isImmediate,
      post.withExactPayload({ callNow($1, nil, isClaimed: false, $0.options.receipt) })
    {
      return
    }
    if let gate, !gate.admits(&post, to: self) { return }
    withPayload(of: &post, coding: extras?.coding) { post, payload in
      accept(payload, from: &post, order?.ticket(for: post))
    }
  }

  /// Calls the handler with a payload that is meant for it, now or later.
  @inline(__always)
  func accept(_ payload: Payload, from post: inout Post, _ sticky: StickyTicket?) {
    if let filter = extras?.filter, !passes(filter, payload) { return }
    guard mayRunInline, prepareInlineCall(at: destination, from: &post, scheduler) else {
      return enqueue(payload, from: &post, sticky)
    }
    guard let lock = extras?.lock else {
      return callNow(payload, sticky, isClaimed: false, post.options.receipt)
    }
    lock.withLock { callNow(payload, sticky, isClaimed: false, post.options.receipt) }
  }

  /// Calls a synchronous handler, on the thread or actor that it needs.
  @inline(__always)
  func callNow(
    _ payload: Payload,
    _ sticky: StickyTicket?,
    isClaimed: Bool,
    _ receipt: @autoclosure () -> Receipt?
  ) {
    guard startCall(sticky, isClaimed: isClaimed) else { return }
    if (try? callWithOwner(payload)) == true { receipt()?.noteHandled() }
    if isOnce { finishOnlyCall() }
  }

  override func perform(_ call: HandlerCall) {
    ifHolding(call.contents.payload) { runWaitingCall($0, call.sticky, call.context.receipt) }
  }

  private func runWaitingCall(_ payload: Payload, _ sticky: StickyTicket?, _ receipt: Receipt?) {
    guard let lock = extras?.lock else {
      return callNow(payload, sticky, isClaimed: claimsWhenPosted, receipt)
    }
    lock.withLock { callNow(payload, sticky, isClaimed: claimsWhenPosted, receipt) }
  }

  override func perform(_ call: HandlerCall, on actor: isolated (any Actor)?) async {
    let context: CallContext = call.context
    guard let payload = call.contents.payload as? Payload, let reporter = call.contents.center,
      startCall(call.sticky, isClaimed: claimsWhenPosted), let closure = asyncClosure
    else { return }
    do {
      if try await callWithOwner(closure, payload, on: actor) { context.receipt?.noteHandled() }
    } catch {
      context.receipt?.noteHandled()
      if !(error is CancellationError && hasEnded) {
        Receipt.fail(context.receipt, with: error) { [location] in
          reporter.report(
            .handlerFailed,
            context.key,
            """
            The handler at \(location) threw \(error). Catch the error in the handler, or post with \
            postAndWait and read its report.
            """
          )
        }
      }
    }
    if isOnce { expire() }
  }

  /// A buffered `once` is spent by the call that is left when its turn comes.
  private var claimsWhenPosted: Bool { isOnce && extras?.buffer == nil }

  @inline(__always)
  private func startCall(_ sticky: StickyTicket?, isClaimed: Bool) -> Bool {
    if isOnce { return isClaimed ? !hasEnded : claim() }
    return isActive && sticky?.startCall() != false
  }

  /// Nobody else can be using the closure, so its captures go here, where it ran.
  @inline(never)
  private func finishOnlyCall() {
    expire()
    takeClosure()?.release()
  }

  @inline(never)
  private func enqueue(_ payload: Payload, from post: inout Post, _ sticky: StickyTicket?) {
    guard claimsWhenPosted ? claim() : isActive else { return }
    guard let lane else { return callOnAwaitedQueue(payload, sticky, post.options.receipt) }
    // Later posts need not pass it again and again while its call waits.
    if claimsWhenPosted { channel?.registry?.unlinkSoon(self) }
    let sender: AnyObject? = holdSender(of: &post, asEvent: Payload.self == NotifyEvent.self)
    let call: HandlerCall = .init(
      .init(payload: payload, center: post.reporter, sender: sender),
      sticky,
      to: self,
      isAsync: isAsync,
      recipient: mayRunInline && lane === scheduler.mainLane ? recipient : nil,
      scheduler.makeContext(for: post, in: lane, at: location)
    )
    if post.mayShareBlock, scheduler.mainLane.enqueueSharingBlock(call, of: &post) { return }
    guard let buffer = extras?.buffer else {
      return scheduler.enqueue(call, in: lane, for: post, at: location)
    }
    let slot: WaitingCall? = buffer.add(call, sticky: sticky) {
      scheduler.makeSlotContext(for: post, in: lane)
    }
    if let debouncer = extras?.debouncer {
      debouncer.notePost(holding: slot, for: lane)
      // A flush that began before the call was held has missed it, and yet waits for it.
      let awaited: [WorkCount?] =
        [slot?.context.work, call.context.work] + (call.context.receipt?.blockedWork ?? [])
      if awaited.contains(where: { $0?.isClosed == true }) { debouncer.release() }
    } else if let slot {
      scheduler.enqueue(slot, in: lane, for: post, at: location)
    }
  }

  private func callOnAwaitedQueue(_ payload: Payload, _ sticky: StickyTicket?, _ receipt: Receipt?)
  {
    guard case .awaitedQueue(let queue) = destination.kind else { return }
    queue.performAndWait { self.runWaitingCall(payload, sticky, receipt) }
  }

  private func fill(_ extras: Extras, from listener: Listener<Payload>) {
    extras.coding = listener.topic.coding
    extras.lock = listener.lock
    guard let options = listener.topic.options?.value else { return }
    extras.filter = options.filter
    extras.buffering = options.buffering
    extras.debouncer = options.buffering.debounce.map { Debouncer($0, in: scheduler.debouncers) }
    guard let capacity = options.buffering.waitingCallLimit, lane != nil else { return }
    let target: CallBuffer.Target = .init(recipient: mayRunInline ? recipient : nil) {
      [weak self] in
      self?.actor
    }
    extras.buffer = CallBuffer(capacity: capacity, target: target)
  }

  override var actor: (any Actor)? { destination.actor(owner: owner) }
}
