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
