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
        center: self,
        source: NotificationSource(
          name,
          object: object,
          in: dispatcher,
          at: SourceLocation(fileID, line)
        )
      )
    }

    /// A publisher of a topic's payloads, for Combine and for SwiftUI's `onReceive`.
    ///
    /// ```swift
    /// view.onReceive(center.publisher(for: .didLogin)) { user in name = user.name }
    /// ```
    ///
    /// One that is made on the main actor delivers there, and any other on the posting thread. It drops
    /// what is not demanded, and never completes. A sticky topic replays its last value at the first
    /// demand, unless `sender` is set. With `latest` or `buffered`, the newest payloads wait for demand.
    ///
    /// Publishers of equal topics and options are equal, so SwiftUI keeps its subscription. Two filters
    /// never are, so declare a filtered topic once.
    @_disfavoredOverload
    public func publisher<Payload>(
      for topic: NotifyTopic<Payload>,
      from sender: AnyObject? = nil,
      isolation: isolated (any Actor)? = #isolation,
      fileID: StaticString = #fileID,
      line: UInt = #line
    ) -> TopicPublisher<Payload> {
      TopicPublisher(
        source: PostSource(
          topic,
          from: sender,
          in: self,
          at: SourceLocation(fileID, line),
          isolation: isolation
        )
      )
    }

    /// The notifications of one name.
    public struct Publisher: Combine.Publisher, Equatable, Sendable {
      /// Each post, as a notification.
      public typealias Output = Notification
      /// It never fails.
      public typealias Failure = Never

      /// The center that is observed.
      public let center: NotifyCenter

      fileprivate let source: NotificationSource

      /// The name that is observed.
      public var name: Notification.Name { source.name }

      /// The sender that is observed, if there is one and it is alive.
      public var object: AnyObject? { source.sender }

      /// Whether two publishers hear the same posts.
      public static func == (left: Self, right: Self) -> Bool {
        left.center === right.center && left.name == right.name
          && left.source.senderID == right.source.senderID && left.object === right.object
      }

      /// Attaches a subscriber.
      public func receive<S: Subscriber>(subscriber: S)
      where S.Input == Output, S.Failure == Never {
        subscriber.attach(to: source.subscribe)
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
        subscriber.attach(to: source.subscribe)
      }
    }
  }

  extension Subscriber {
    fileprivate func attach<Payload>(
      to subscribe: (@escaping (Input) -> Int) -> DemandSubscription<Payload>
    ) {
      receive(subscription: CombineSubscription(subscribe { receive($0).max ?? .max }))
    }
  }

  private final class CombineSubscription<Payload: Sendable>: Subscription {
    private let subscription: DemandSubscription<Payload>

    init(_ subscription: DemandSubscription<Payload>) { self.subscription = subscription }

    func request(_ demand: Subscribers.Demand) { subscription.request(demand.max ?? .max) }

    func cancel() { subscription.cancel() }
  }
#endif
