// Options go on the topic value, so that every way of listening takes them with no overload.

extension NotifyTopic {
  /// This topic, with bursts coalesced: at most one call waits, with the newest payload.
  ///
  /// The handler is never called inside a post. A nonisolated one runs as on
  /// ``NotifyCenter/Destination/background``.
  public var latest: NotifyTopic {
    changingOptions { ($0.buffering.capacity, $0.buffering.isLatest) = (1, true) }
  }

  /// This topic, for an observation that replaces what the same owner observed under this name from
  /// the same source line. So it is safe to observe it in `viewWillAppear`.
  public var unique: NotifyTopic { changingOptions { $0.isUnique = true } }

  /// This topic, with at most `count` waiting calls. One more drops the oldest.
  public func buffered(newest count: Int) -> NotifyTopic {
    changingOptions { options in
      if count < 1 {
        options.misuse = "buffered(newest:) needs a count of 1 or more, not \(count)."
      }
      options.buffering.capacity = min(max(count, 1), options.buffering.capacity ?? .max)
    }
  }

  /// This topic, heard once with the newest payload when no post has come for `duration`.
  ///
  /// Flushing the center, or waiting for it to be idle, makes the call at once. The handler is never
  /// called inside a post.
  @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
  public func debounced(for duration: Duration) -> NotifyTopic {
    changingOptions { $0.buffering.debounce = Interval(duration) }
  }

  /// This topic, with only the payloads that `isIncluded` accepts.
  ///
  /// It runs on the posting thread, before every other option. What it rejects is not queued, and
  /// doesn't spend `once`.
  @_disfavoredOverload
  public func filter(
    _ isIncluded: @autoclosure @Sendable () -> @Sendable (Payload) -> Bool
  ) -> NotifyTopic {
    filter(_closure: isIncluded())
  }
}

extension NotifyTopic<NotifyEvent> {
  /// Several topics as one, for observing only. It is one observation, with one token.
  ///
  /// ```swift
  /// center.observe(.anyOf(.didLogin, .didLogout), owner: self) { me, event in me.refresh() }
  /// ```
  ///
  /// A topic in the list may be sticky, and may have a filter. Other options go on the result.
  public static func anyOf<each Member>(_ topics: repeat NotifyTopic<each Member>) -> NotifyTopic {
    var options: ListeningOptions<NotifyEvent> = .init()
    repeat addMember(each topics, to: &options)
    if options.members.isEmpty, options.misuse == nil {
      options.misuse = "anyOf needs at least one topic."
    }
    return NotifyTopic(key: TopicKey(anyOf: options.members.map(\.key))).changingOptions {
      $0 = options
    }
  }
}

/// Hides a topic's layout. Swift 6.3 makes invalid SIL when it loads a large element of a pack.
private protocol Groupable {
  func addAsMember(to group: inout ListeningOptions<NotifyEvent>)
}

@inline(never)
private func addMember(_ topic: some Groupable, to group: inout ListeningOptions<NotifyEvent>) {
  topic.addAsMember(to: &group)
}

extension NotifyTopic: Groupable {
  fileprivate func addAsMember(to group: inout ListeningOptions<NotifyEvent>) {
    let own: ListeningOptions<Payload> = options?.value ?? .init()
    if key.isAll {
      group.misuse = "anyOf can't include .all, which hears every topic already."
    } else if own.isUnique || own.buffering != Buffering() {
      group.misuse =
        "Inside anyOf, a topic may have only a filter. Put its other options on anyOf itself."
    } else if let misuse = own.misuse {
      group.misuse = misuse
    }
    for member in own.members.isEmpty ? [GroupMember(key: key, isSticky: isSticky)] : own.members {
      group.members.add(member.narrowed(by: eventFilter))
    }
  }
}
