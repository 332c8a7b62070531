import Foundation

extension NotifyCenter {
  /// The notifications of a name, as an asynchronous sequence that loses none.
  ///
  /// Each loop over it hears every post that is made while it runs. The first also gets those made
  /// since this call. A loop ends when its task is cancelled, when the center notices that `object`
  /// was deallocated, or with a center that has no bridge.
  public func notifications(
    named name: Notification.Name,
    object: AnyObject? = nil,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) -> Notifications {
    Notifications(
      NotificationSource(name, object: object, in: dispatcher, at: SourceLocation(fileID, line))
    )
  }

  /// A sequence of notifications, for any number of loops.
  public struct Notifications: AsyncSequence, Sendable {
    /// Each post, as a notification.
    public typealias Element = Notification

    /// Reads a sequence of notifications.
    public struct Iterator: AsyncIteratorProtocol {
      fileprivate let buffer: NotificationBuffer

      /// The next notification, or nil when the sequence has ended or the task is cancelled.
      public func next() async -> Notification? {
        defer { withExtendedLifetime(buffer) {} }
        // A stream's iterators share its buffer.
        var iterator: AsyncStream<NotifyEvent>.Iterator = buffer.events.makeAsyncIterator()
        return await iterator.next()?.notification
      }

      /// The same, without leaving the caller's actor, since a notification isn't `Sendable`.
      @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
      public func next(isolation actor: isolated (any Actor)?) async -> Notification? {
        defer { withExtendedLifetime(buffer) {} }
        var iterator: AsyncStream<NotifyEvent>.Iterator = buffer.events.makeAsyncIterator()
        return await iterator.next(isolation: actor)?.notification
      }
    }

    private let source: NotificationSource
    /// Until the first loop takes it.
    private let firstBuffer: Locked<NotificationBuffer?>

    fileprivate init(_ source: NotificationSource) {
      self.source = source
      firstBuffer = Locked(NotificationBuffer(source))
    }

    /// Starts a loop.
    public func makeAsyncIterator() -> Iterator {
      Iterator(buffer: firstBuffer.withLock { $0.take() } ?? NotificationBuffer(source))
    }
  }
}

/// The posts that one loop has yet to read. It listens until it is released.
private final class NotificationBuffer: Sendable {
  /// Events, which keep no object that is in its `deinit`.
  let events: AsyncStream<NotifyEvent>
  private let feed: StreamFeed<NotifyEvent>
  private let stop: @Sendable () -> Void

  init(_ source: NotificationSource) {
    (events, feed) = StreamFeed.make(.unbounded)
    let key: TopicKey = .init(name: source.name.rawValue)
    let gauge: BufferGauge = .init(key, at: source.location)
    stop = source.listen { [feed] in
      let event: NotifyEvent = .init(key, notification: $0)
      gauge.note(feed.offer(event), reporter: source.dispatcher)
    } onEnd: { [feed] in
      feed.finish()
    }
    feed.onTermination(stop)
  }

  deinit {
    // Also if the stream had finished before it got its handler, which keeps the block alive.
    feed.onTermination(nil)
    stop()
  }
}
