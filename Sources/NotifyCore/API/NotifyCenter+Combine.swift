#if canImport(Combine)
  import Combine
  import Foundation

  extension NotifyCenter {
    /// A publisher of a name's notifications, as `NotificationCenter`'s method of this name gives.
    ///
    /// It delivers on the posting thread, drops what is not demanded, and never completes. Unlike
    /// Foundation's, it holds `object` weakly.
    public func publisher(
      for name: Notification.Name,
      object: AnyObject? = nil,
      fileID: StaticString = #fileID,
      line: UInt = #line
    ) -> Publisher {
      Publisher(
        source: PostSource(.named(name), from: object, in: self, at: SourceLocation(fileID, line))
      )
    }

    /// A publisher of a topic's payloads, for Combine and for SwiftUI's `onReceive`.
    ///
    /// ```swift
    /// view.onReceive(center.publisher(for: .didLogin)) { user in name = user.name }
    /// ```
    ///
    /// It delivers on the posting thread, drops what is not demanded, and never completes. A sticky
    /// topic replays its last value at the first demand, unless `sender` is set. With `latest` or
    /// `buffered`, the newest payloads wait for demand.
    @_disfavoredOverload
    public func publisher<Payload>(
      for topic: NotifyTopic<Payload>,
      from sender: AnyObject? = nil,
      fileID: StaticString = #fileID,
      line: UInt = #line
    ) -> TopicPublisher<Payload> {
      TopicPublisher(
        source: PostSource(topic, from: sender, in: self, at: SourceLocation(fileID, line))
      )
    }

    /// The notifications of one name.
    public struct Publisher: Combine.Publisher, Equatable, Sendable {
      /// Each post, as a notification.
      public typealias Output = Notification
      /// It never fails.
      public typealias Failure = Never

      fileprivate let source: PostSource<NotifyEvent>

      /// The center that is observed.
      public var center: NotifyCenter { source.center }

      /// The name that is observed.
      public var name: Notification.Name { Notification.Name(source.topic.name) }

      /// The sender that is observed, if there is one and it is alive.
      public var object: AnyObject? { source.sender }

      /// Attaches a subscriber.
      public func receive<S: Subscriber>(subscriber: S)
      where S.Input == Output, S.Failure == Never {
        source.attach(subscriber) { $0.notification }
      }
    }

    /// The payloads of one topic.
    public struct TopicPublisher<Output: Sendable>: Combine.Publisher, Equatable, Sendable {
      /// It never fails.
      public typealias Failure = Never

      fileprivate let source: PostSource<Output>

      /// Attaches a subscriber.
      public func receive<S: Subscriber>(subscriber: S)
      where S.Input == Output, S.Failure == Never {
        source.attach(subscriber) { $0 }
      }
    }
  }

  extension PostSource {
    fileprivate func attach<S: Subscriber>(_ subscriber: S, convert: @escaping (Payload) -> S.Input)
    {
      subscriber.receive(
        subscription: CombineSubscription(subscribe { subscriber.receive(convert($0)).max ?? .max })
      )
    }
  }

  private final class CombineSubscription<Payload: Sendable>: Subscription {
    private let subscription: DemandSubscription<Payload>

    init(_ subscription: DemandSubscription<Payload>) { self.subscription = subscription }

    func request(_ demand: Subscribers.Demand) { subscription.request(demand.max ?? .max) }

    func cancel() { subscription.cancel() }
  }
#endif
