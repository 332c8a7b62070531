// How listeners other than plain handlers read a topic's options.

extension NotifyTopic {
  /// How many payloads a listener with a buffer of its own keeps. Nil is no limit.
  var ownBufferCapacity: Int? { options?.value.buffering.capacity }

  /// This topic, for a listener that applies `ownBufferCapacity` itself.
  var withoutOwnBuffer: NotifyTopic {
    guard let buffering = options?.value.buffering, buffering.debounce == nil else { return self }
    return changingOptions { $0.buffering = Buffering() }
  }

  var hasStickyPart: Bool { isSticky || options?.value.members.contains(where: \.isSticky) == true }

  /// The topic's filter, for events.
  var eventFilter: GroupMember.Filter? {
    guard let filter = options?.value.filter else { return nil }
    return { [coding] event, onMismatch in
      event.payload(coding: coding, onMismatch: onMismatch).map(filter) ?? false
    }
  }

  /// The same posts with the same options, as events.
  func untyped(onMismatch: @escaping @Sendable (String) -> Void) -> NotifyTopic<NotifyEvent> {
    let topic: NotifyTopic<NotifyEvent> = .init(key: key, isSticky: isSticky)
    guard let options = options?.value else { return topic }
    return topic.changingOptions { new in
      (new.buffering, new.isUnique) = (options.buffering, options.isUnique)
      (new.members, new.misuse) = (options.members, options.misuse)
      if let eventFilter { new.filter = { eventFilter($0, onMismatch) } }
    }
  }
}
