import Foundation

/// A center's working parts, and the ways into its post loop.
///
/// Queued calls keep it alive. When it is released, its registrations end.
final class Dispatcher: Sendable {
  let registry: Registry
  let threads: ThreadContext.Finder = .init()
  let scheduler: Scheduler
  let tracedPostCount: AtomicCounter = .init()
  let subscriptionDestination: Locked<Destination> = .init(.postingThread)

  var bridge: FoundationBridge? { registry.bridge }

  init(scheduler: Scheduler = .init(), bridge: FoundationBridge? = nil) {
    self.scheduler = scheduler
    registry = Registry(bridge: bridge, reclaimer: Reclaimer(), scheduler: scheduler)
    bridge?.connect(to: self)
  }

  convenience init(bridging foundation: NotificationCenter) {
    self.init(bridge: FoundationBridge(foundation, isDistributed: foundation.isDistributed))
  }

  deinit { registry.removeAll() }

  @inline(__always)
  func post<Payload>(
    _ topic: NotifyTopic<Payload>,
    _ payload: Payload,
    from sender: AnyObject?,
    at poster: SourceLocation,
    receipt: Receipt? = nil
  ) {
    guard _fastPath(topic.posting == .plain) else {
      return topic.isSticky && Payload.self != NotifyEvent.self
        ? postSticky(payload, to: topic.key, from: sender, at: poster, receipt: receipt)
        : postAsEvent(topic, payload, from: sender, at: poster, receipt: receipt)
    }
    postPayload(payload, to: topic.key, from: sender, at: poster, receipt: receipt)
  }

  @inline(__always)
  func post<Payload>(
    _ topic: MainActorTopic<Payload>,
    _ payload: Payload,
    from sender: AnyObject?,
    at poster: SourceLocation,
    receipt: Receipt? = nil
  ) {
    let key: TopicKey = topic.topic.key
    guard key.isName else { return refusePost(to: key) }
    postPayload(
      MainActorPayload(payload),
      to: key,
      from: sender,
      at: poster,
      receipt: receipt,
      hidesPayload: true
    )
  }

  private func refusePost(to key: TopicKey) {
    report(.invalidArgument, key, "This topic is for observing only. Post to a named topic.")
  }

  @inline(never)
  private func postSticky(
    _ payload: some Sendable,
    to key: TopicKey,
    from sender: AnyObject?,
    at poster: SourceLocation,
    receipt: Receipt?
  ) {
    let options: PostOptions = .init(
      sender: .init(sender),
      senderKey: SenderKey(sender),
      receipt: .init(receipt),
      poster: poster
    )
    postSticky(payload, keeping: payload, to: key, options)
    _fixLifetime(sender)
  }

  @inline(never)
  private func postAsEvent<Payload>(
    _ topic: NotifyTopic<Payload>,
    _ payload: Payload,
    from sender: AnyObject?,
    at poster: SourceLocation,
    receipt: Receipt?
  ) {
    if let coding = topic.coding, coding.encodes {
      return postEncoded(
        NotifyEvent(topic.key, encoding: payload, with: coding, sender: sender),
        from: sender,
        at: poster,
        receipt: receipt
      )
    }
    postEvent(
      NotifyEvent(topic.key, payload: payload, sender: sender),
      to: topic.key,
      isSticky: topic.isSticky,
      from: sender,
      at: poster,
      receipt: receipt,
      on: threads.current
    )
  }

  /// Posts a payload of any type but `NotifyEvent`, to a topic that is not sticky.
  @inline(__always)
  func postPayload<Payload: Sendable>(
    _ payload: Payload,
    to key: TopicKey,
    from sender: AnyObject?,
    at poster: SourceLocation,
    receipt: Receipt? = nil,
    hidesPayload: Bool = false,
    isFoundationStyle: Bool = false
  ) {
    post(
      payload,
      to: key,
      PostOptions(
        sender: .init(sender),
        senderKey: SenderKey(sender),
        receipt: .init(receipt),
        poster: poster,
        hidesPayload: hidesPayload,
        isFoundationStyle: isFoundationStyle
      ),
      on: threads.current
    )
    _fixLifetime(sender)
  }

  @inline(__always)
  func post<Payload: Sendable>(
    _ payload: Payload,
    to key: TopicKey,
    _ options: @autoclosure () -> PostOptions,
    on thread: ThreadContext
  ) {
    guard thread.admitsPost else { return putOff(payload, to: key, options()) }
    registry.asPost(on: thread) { deliver(payload, to: key, options(), on: thread) }
  }

  /// The same, for a post that is likely to need more than its plain handlers.
  @inline(__always)
  func postMerged(
    _ payload: some Sendable,
    to key: TopicKey,
    _ options: PostOptions,
    on thread: ThreadContext
  ) {
    guard thread.admitsPost else { return putOff(payload, to: key, options) }
    registry.asPost(on: thread) { deliverMerged(payload, to: key, options, on: thread) }
  }

  @inline(__always)
  func postEvent(
    _ event: NotifyEvent,
    to key: TopicKey,
    isSticky: Bool,
    from sender: AnyObject?,
    at poster: SourceLocation,
    receipt: Receipt? = nil,
    on thread: ThreadContext
  ) {
    guard key.isName else { return refusePost(to: key) }
    let options: PostOptions = .init(
      senderKey: SenderKey(sender),
      receipt: .init(receipt),
      poster: poster
    )
    defer { MainChores.runIfOverdue() }
    guard !isSticky else { return postSticky(event, to: key, options) }
    postMerged(event, to: key, options, on: thread)
  }

  @inline(never)
  private func postSticky(_ event: NotifyEvent, to key: TopicKey, _ options: PostOptions) {
    postSticky(event, keeping: NotifyEvent(key, payload: event, sender: nil), to: key, options)
  }

  /// Runs `body` as one level of posting: now, or when the outermost post comes to it.
  func asPost(
    of event: NotifyEvent,
    _ options: PostOptions,
    _ body: @escaping (PostOptions) -> Void
  ) {
    let thread: ThreadContext = threads.current
    guard thread.admitsPost else {
      return putOff(event, to: event.key, options) { [self] in asPost(of: event, $0, body) }
    }
    registry.asPost(on: thread) { body(options) }
  }

  @inline(never)
  private func putOff<Payload: Sendable>(
    _ payload: Payload,
    to key: TopicKey,
    _ options: PostOptions
  ) {
    // A notification is only lent, and its event is what holds its sender.
    guard Payload.self != PostedNotification.self else {
      return putOff(options.event(of: payload, to: key), to: key, options)
    }
    putOff(payload, to: key, options) { [self] in post(payload, to: key, $0, on: .current) }
  }

  private func putOff(
    _ payload: some Sendable,
    to key: TopicKey,
    _ options: PostOptions,
    _ post: @escaping (PostOptions) -> Void
  ) {
    guard threads.current.counters.nesting != .cut else { return }
    var options: PostOptions = options
    // At once, so that the poster finds the value stored.
    let replaced: LastValue? = keep(payload, to: key, &options)
    defer { _fixLifetime(replaced) }
    let event: NotifyEvent? = exactly(payload, as: NotifyEvent.self)
    let kept: KeptPostOptions = .init(options, event: event, in: scheduler)
    threads.current.putOff(to: key, self) { kept.withOptions(post) }
  }
}

// `dump(center)` would otherwise reach closure types whose metadata crashes before iOS 18.
extension Dispatcher: CustomReflectable {
  var customMirror: Mirror { Mirror(self, children: []) }
}
