// Options go on the topic value, so that every way of listening takes them with no overload.

/// The options that ``NotifyTopic`` and ``MainActorTopic`` share. The reference shows them as each type's own.
public protocol _ListeningTopic: _NonisolatedTopic {
  /// This topic, with one more option.
  func _adding(_ option: _ListeningOption) -> Self
}

/// A change to a topic's options.
public struct _ListeningOption {
  let apply: (inout ListeningOptions) -> Void
}

extension _ListeningTopic {
  /// This topic, with bursts coalesced: posts that come while a call waits replace its payload.
  ///
  /// The handler is never called inside a post. A nonisolated one runs as on
  /// ``NotifyCenter/Destination/background``.
  public var latest: Self { adding { ($0.buffering.capacity, $0.buffering.isLatest) = (1, true) } }

  /// This topic, for an observation that replaces what the same owner observed under this name from
  /// the same source line. So it is safe to observe it in `viewWillAppear`.
  ///
  /// The old handler's queued and running calls go on, if the new filter and sender accept them. Its debounced
  /// call is made at once, whatever they say.
  public var unique: Self { adding { $0.isUnique = true } }

  /// This topic, with at most `count` waiting calls. One more drops the oldest.
  public func buffered(newest count: Int) -> Self {
    adding { $0.keepNewest(count, for: "buffered(newest:)") }
  }

  /// This topic, heard once with the newest payload when no post has come for `duration`.
  ///
  /// A waiting call keeps its owner alive until it is made, so a screen that closes still gets it.
  /// Cancelling or removing the observer drops it, and so does releasing the token of one with no owner.
  /// Flushing the center makes it at once. The handler is never called inside a post. The time that a device
  /// sleeps doesn't count.
  ///
  /// - Parameters:
  ///   - duration: How long the posts must pause.
  ///   - maxWait: How long steady posts may put a call off, or nil for ten times `duration`. When it
  ///     has passed, all of that owner's debounced calls are made.
  /// - Returns: The topic to listen through.
  @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
  public func debounced(for duration: Duration, maxWait: Duration? = nil) -> Self {
    adding { options in
      let pause: Interval = options.interval(duration, for: "debounced(for:)")
      options.buffering.debounce = Debounce(
        pause: pause,
        maxWait: options.interval(maxWait ?? .nanoseconds(pause.nanoseconds) * 10, for: "maxWait:")
      )
    }
  }

  /// This topic, heard at most once in each `interval`.
  ///
  /// The first post after a quiet time is heard at once, though never inside the post. Each later call has
  /// the newest payload, and the last post is never lost while the owner lives. Flushing the center makes a
  /// waiting call at once. The time that a device sleeps doesn't count.
  @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
  public func throttled(for interval: Duration) -> Self {
    adding { $0.buffering.throttle = $0.interval(interval, for: "throttled(for:)") }
  }

  func adding(_ change: @escaping (inout ListeningOptions) -> Void) -> Self {
    _adding(_ListeningOption(apply: change))
  }
}

extension ListeningOptions {
  mutating func keepNewest(_ count: Int, for argument: StaticString) {
    if count < 1 { misuse = "\(argument) needs a count of 1 or more, not \(count)." }
    buffering.capacity = min(max(count, 1), buffering.capacity ?? .max)
  }

  @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
  fileprivate mutating func interval(_ duration: Duration, for argument: StaticString) -> Interval {
    if duration < .zero { misuse = "\(argument) needs a time of zero or more, not \(duration)." }
    return Interval(duration)
  }
}
