/// An observation that passes each post's payload to a closure, on the posting thread.
///
/// Unchecked: as `Registration`. Its own property is a constant.
class HandlerRegistration<Payload>: Registration, @unchecked Sendable {
  final let body: Handler<Payload>.Body

  /// A subclass that overrides `receive` must not be direct, or the post loop would pass it by.
  @inline(__always)
  init(_ body: Handler<Payload>.Body, owner: AnyObject?, _ options: Options, isDirect: Bool) {
    self.body = body
    super.init(options, owner: owner, directPayloadType: isDirect ? Payload.self : nil)
  }

  override func receive(_ post: inout Post) {
    if state.isActive { post.withPayload(for: self, decode: nil) { _, payload in call(payload) } }
  }

  @inline(__always)
  final func call(_ payload: Payload) {
    if (try? body.call(payload, for: self)) == false { expire() }
  }
}

extension NotifyCenter {
  /// Adds a handler, and replays the topic's last value to it if it is sticky.
  @inline(__always)
  package func add<Payload>(
    _ handler: Handler<Payload>,
    to topic: NotifyTopic<Payload>,
    from sender: AnyObject?,
    once: Bool,
    _ options: Registration.Options
  ) -> ObserverToken {
    guard handler.place.isPostingThread, sender == nil, !once, !topic.isSticky, topic.decode == nil
    else {
      let filter: SenderFilter? = sender.map { SenderFilter(object: $0) }
      return addRouted(handler, to: topic, filter: filter, once: once, options)
    }
    return add(
      HandlerRegistration(handler.body, owner: handler.owner, options, isDirect: true),
      to: topic.key
    )
  }
}
