// How listeners other than plain handlers read a topic's options.

extension NotifyTopic {
  var buffering: Buffering { options?.value.buffering ?? .init() }

  /// This topic, for a listener that bounds a buffer of its own, and so may be called in a post.
  var withOwnBuffer: NotifyTopic {
    options?.value.buffering.isLatest == true
      ? changingOptions { $0.buffering.isLatest = false } : self
  }

  /// The payload type of the values that it keeps. Nil unless it is sticky.
  var stickyType: (any Sendable.Type)? {
    isSticky ? options?.value.declaredType ?? Payload.self : nil
  }

  /// How many last values a new observer may be given.
  var stickyPartCount: Int {
    isSticky ? 1 : options?.value.members.count { $0.stickyType != nil } ?? 0
  }

  /// Nil if it has neither a decoder nor a filter.
  var admission: GroupMember.Admission? {
    let filter: TopicFilter? = options?.value.filter
    let parts: [ObjectIdentifier?] = [
      coding.map(ObjectIdentifier.init), filter.map(ObjectIdentifier.init),
    ]
    guard coding != nil || filter != nil else { return nil }
    return GroupMember.Admission(parts: parts.compactMap { $0 }, decodes: coding != nil) {
      [coding] event, onMismatch in
      guard let payload: Payload = event.payload(coding: coding, onMismatch: onMismatch) else {
        return .notDecoded
      }
      guard filter?.accepts(payload) != false else { return .filteredOut }
      return .admitted(coding == nil ? event : event.decoded(as: payload))
    }
  }

  /// The same posts with the same options, as events.
  var untyped: NotifyTopic<NotifyEvent> {
    let topic: NotifyTopic<NotifyEvent> = .init(key: key, isSticky: isSticky)
    guard !isPlain else { return topic }
    let options: ListeningOptions = options?.value ?? .init()
    return topic.changingOptions { new in
      (new.buffering, new.isUnique, new.declaredType) = (
        options.buffering, options.isUnique, Payload.self
      )
      (new.members, new.misuse) = (
        options.members.map { $0.narrowed(by: admission) }, options.misuse
      )
      new.buffering.keys = options.buffering.keys?.ofEvents { [coding] event -> Payload? in
        event.payload(coding: coding) { _ in }
      }
      if new.members.isEmpty { new.admission = admission }
    }
  }
}
