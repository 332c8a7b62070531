import Foundation

extension NotifyCenter {
  /// The notifications of a name from this call on, as an asynchronous sequence.
  ///
  /// It starts and ends as ``stream(_:from:buffering:fileID:line:)`` does, and loses none.
  public func notifications(
    named name: Notification.Name,
    object: AnyObject? = nil,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) -> Notifications {
    Notifications(events: stream(.named(name), from: object, fileID: fileID, line: line))
  }

  /// A sequence of notifications, for one consumer.
  public struct Notifications: AsyncSequence, Sendable {
    /// Each post, as a notification.
    public typealias Element = Notification

    /// Reads a sequence of notifications.
    public struct Iterator: AsyncIteratorProtocol {
      fileprivate let events: AsyncStream<NotifyEvent>

      /// The next notification, or nil when the sequence has ended or the task is cancelled.
      public func next() async -> Notification? {
        // A stream's iterators share its buffer.
        var iterator: AsyncStream<NotifyEvent>.Iterator = events.makeAsyncIterator()
        return await iterator.next()?.notification
      }

      /// The same, without leaving the caller's actor, since a notification isn't `Sendable`.
      @available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *)
      public func next(isolation actor: isolated (any Actor)?) async -> Notification? {
        var iterator: AsyncStream<NotifyEvent>.Iterator = events.makeAsyncIterator()
        return await iterator.next(isolation: actor)?.notification
      }
    }

    fileprivate let events: AsyncStream<NotifyEvent>

    /// Starts reading.
    public func makeAsyncIterator() -> Iterator { Iterator(events: events) }
  }
}
