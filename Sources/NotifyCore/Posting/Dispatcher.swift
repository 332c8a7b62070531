import Foundation

/// A center's working parts, and the ways into its post loop.
///
/// Queued calls keep it alive. When it is released, its registrations end.
final class Dispatcher: Sendable {
  let registry: Registry
  let threads: ThreadContext.Finder = .init()
  let stickyValues: StickyValues = .init()
  let scheduler: Scheduler
  let subscriptionDestination: Locked<Destination> = .init(.postingThread)

  var bridge: FoundationBridge? { registry.bridge }

  init(scheduler: Scheduler = .init(), bridge: FoundationBridge? = nil) {
    self.scheduler = scheduler
    registry = Registry(bridge: bridge, reclaimer: Reclaimer())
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
    receipt: Receipt? = nil
  ) {
    guard !topic.postsAsEvent else {
      return postAsEvent(topic, payload, from: sender, receipt: receipt)
    }
    postPayload(payload, to: topic.key, from: sender, receipt: receipt)
  }

  @inline(never)
  private func postAsEvent<Payload>(
    _ topic: NotifyTopic<Payload>,
    _ payload: Payload,
    from sender: AnyObject?,
    receipt: Receipt?
  ) {
    if topic.isSticky, Payload.self != NotifyEvent.self {
      postSticky(
        payload,
        to: topic.key,
        PostOptions(sender: sender, senderKey: SenderKey(sender), receipt: receipt)
      )
      return _fixLifetime(sender)
    }
    if let coding = topic.coding, coding.encode != nil {
      return postEncoded(
        NotifyEvent(topic.key, encoding: payload, with: coding, sender: sender),
        from: sender,
        receipt: receipt
      )
    }
    postEvent(
      NotifyEvent(topic.key, payload: payload, sender: sender),
      to: topic.key,
      isSticky: topic.isSticky,
      from: sender,
      receipt: receipt
    )
  }

  /// Posts a payload of any type but `NotifyEvent`, to a topic that is not sticky.
  @inline(__always)
  func postPayload<Payload: Sendable>(
    _ payload: Payload,
    to key: TopicKey,
    from sender: AnyObject?,
    receipt: Receipt? = nil,
    hidesPayload: Bool = false
  ) {
    post(
      payload,
      to: key,
      PostOptions(
        sender: sender,
        senderKey: SenderKey(sender),
        receipt: receipt,
        hidesPayload: hidesPayload
      )
    )
    _fixLifetime(sender)
  }

  @inline(__always)
  func post<Payload: Sendable>(
    _ payload: Payload,
    to key: TopicKey,
    _ options: @autoclosure () -> PostOptions
  ) {
    let thread: ThreadContext = threads.current
    guard thread.admitsPost else { return putOff(payload, to: key, options()) }
    registry.asPost(on: thread) { deliver(payload, to: key, options(), on: thread) }
  }

  /// `key` is the event's. Reading it from there would retain its name.
  func postEvent(
    _ event: NotifyEvent,
    to key: TopicKey,
    isSticky: Bool,
    from sender: AnyObject?,
    receipt: Receipt? = nil
  ) {
    guard key.isName else {
      return report(
        .invalidArgument,
        key,
        "This topic is for observing only. Post to a named topic."
      )
    }
    let options: PostOptions = .init(senderKey: SenderKey(sender), receipt: receipt)
    defer { MainChores.runIfOverdue() }
    guard !isSticky else { return postSticky(event, to: key, options) }
    post(event, to: key, options)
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
  private func putOff(_ payload: some Sendable, to key: TopicKey, _ options: PostOptions) {
    putOff(payload, to: key, options) { [self] in post(payload, to: key, $0) }
  }

  private func putOff(
    _ payload: some Sendable,
    to key: TopicKey,
    _ options: PostOptions,
    _ post: @escaping (PostOptions) -> Void
  ) {
    guard threads.current.counters.nesting != .cut else { return }
    var options: PostOptions = options
    let replaced: AnyObject? = keepAtOnce(payload, to: key, &options)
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
