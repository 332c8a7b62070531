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
  ///
  /// The old handler's queued and running calls go on, if the new filter and sender accept them. Its debounced
  /// call is made at once, whatever they say.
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
  /// A waiting call keeps its owner alive until it is made, so a screen that closes still gets it.
  /// Cancelling or removing the observer drops it, and so does releasing the token of one with no owner.
  /// Flushing the center makes it at once. The handler is never called inside a post.
  ///
  /// - Parameters:
  ///   - duration: How long the posts must pause.
  ///   - maxWait: How long steady posts may put a call off, or nil for ten times `duration`. When it
  ///     has passed, all of that owner's debounced calls are made.
  /// - Returns: The topic to listen through.
  @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
  public func debounced(for duration: Duration, maxWait: Duration? = nil) -> NotifyTopic {
    let pause: Interval = .init(duration)
    let debounce: Debounce = .init(
      pause: pause,
      maxWait: Interval(maxWait ?? .nanoseconds(pause.nanoseconds) * 10)
    )
    return changingOptions { $0.buffering.debounce = debounce }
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
