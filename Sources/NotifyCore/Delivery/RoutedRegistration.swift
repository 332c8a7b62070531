/// A handler with anything between a post and a plain call: a sender filter, a replay, a decoder,
/// `once`, or an actor or queue to wait for.
///
/// Unchecked: as `Registration`. Its own properties are constants.
private final class RoutedRegistration<Payload>: HandlerRegistration<Payload>, @unchecked Sendable {
  private let isOnce: Bool
  private let route: Route
  private let filter: SenderFilter?
  private let gate: ReplayGate?
  private let decode: PayloadDecoder<Payload>?

  init(
    _ handler: Handler<Payload>,
    _ options: Options,
    route: Route,
    isOnce: Bool,
    filter: SenderFilter?,
    gate: ReplayGate?,
    decode: PayloadDecoder<Payload>?
  ) {
    self.isOnce = isOnce
    self.route = route
    self.filter = filter
    self.gate = gate
    self.decode = decode
    super.init(handler.body, owner: handler.owner, options, isDirect: false)
  }

  override var senderFilter: SenderFilter? { filter }

  override var details: [String] {
    [filter.map { "from \($0.summary)" }, route.summary, isOnce ? "once" : nil].compactMap { $0 }
  }

  override func receive(_ post: inout Post) {
    guard state.isActive else { return }
    if let filter, !passes(filter, &post) { return }
    if let gate, !gate.admits(&post) { return }
    post.withPayload(for: self, decode: decode) { post, payload in
      let isInline: Bool = route.admitsInlineCall(from: &post)
      guard isOnce ? state.claim() : state.isActive else { return }
      if isInline {
        finish(payload, post.sticky)
      } else {
        send(payload, post.sticky, in: post.center)
      }
    }
  }

  @inline(__always)
  private func passes(_ filter: SenderFilter, _ post: inout Post) -> Bool {
    // If an earlier observation's sender is alive, no later one at that address can be another's.
    if filter.isForObject, sequence > post.senderAliveSince { return true }
    let senderKey: SenderKey = post.senderKey
    guard filter.matches(Sender(post.event.sender), key: senderKey) else {
      if filter.isGone { expire() }
      return false
    }
    post.senderAliveSince = sequence
    return true
  }

  @inline(__always)
  private func finish(_ payload: Payload, _ sticky: StickyMark) {
    if gate?.recordCall(sticky) != false { call(payload) }
    if isOnce { expire() }
  }

  @inline(never)
  private func send(_ payload: Payload, _ sticky: StickyMark, in center: NotifyCenter) {
    // Weak, so that cancelling frees the captures even behind a stalled actor. The center and the
    // sender are kept, or their going would drop the call.
    let call: () -> Void = { [weak self, sender = filter?.object] in
      self?.runWaitingCall(payload, sticky)
      _fixLifetime(sender)
      center.registry.doChores()
    }
    switch route.place {
    case .awaitedQueue(let queue):
      queue.performAndWait(call)
    case .owningActor:
      guard let owner else { return expire() }
      route.lane?.enqueue(at: route.place, owner: owner, call)
    default:
      route.lane?.enqueue(at: route.place, call)
    }
  }

  private func runWaitingCall(_ payload: Payload, _ sticky: StickyMark) {
    guard !state.hasEnded else { return }
    if Payload.self == NotifyCenter.Diagnostic.self {
      whileDeliveringDiagnostic { finish(payload, sticky) }
    } else {
      finish(payload, sticky)
    }
  }
}

extension NotifyCenter {
  @inline(never)
  func addRouted<Payload>(
    _ handler: Handler<Payload>,
    to topic: NotifyTopic<Payload>,
    filter: SenderFilter?,
    once: Bool,
    _ options: Registration.Options
  ) -> ObserverToken {
    let gate: ReplayGate? = topic.isSticky && filter == nil ? ReplayGate() : nil
    let observation: RoutedRegistration<Payload> = .init(
      handler,
      options,
      route: Route(handler.place, owner: handler.owner, in: self),
      isOnce: once,
      filter: filter,
      gate: gate,
      decode: topic.decode
    )
    let token: ObserverToken = add(observation, to: topic.key)
    gate?.replay(topic.key, to: observation, in: self)
    return token
  }
}
