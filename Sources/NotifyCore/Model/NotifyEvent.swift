import Foundation

/// A post of any kind, as string topics and ``NotifyTopic/all`` hear it.
///
/// As in Foundation, the compiler doesn't check that ``sender`` and ``userInfo`` are safe to use
/// on another thread, nor ``data`` when it came out of a `userInfo`.
public struct NotifyEvent: Sendable {
  /// Unchecked: constant, and what it holds for Foundation is documented as unchecked.
  private final class Storage: @unchecked Sendable {
    let key: TopicKey
    /// Nil for a Foundation-style post, whose data is in `userInfo`.
    let data: (any Sendable)?
    let sender: Any?
    let userInfo: [AnyHashable: Any]?
    let isFoundationStyle: Bool

    init(
      _ key: TopicKey,
      data: consuming (any Sendable)?,
      sender: consuming Any?,
      userInfo: [AnyHashable: Any]? = nil,
      isFoundationStyle: Bool = false
    ) {
      self.key = key
      self.data = data
      self.sender = sender
      self.userInfo = userInfo
      self.isFoundationStyle = isFoundationStyle
    }
  }

  /// The `userInfo` key under which typed and Foundation-style code find each other's data.
  public static let dataKey: String = "NotifyEvent.data"

  /// One reference, so that passing an event on is cheap.
  private let storage: Storage

  /// The name that the event was posted under.
  public var name: String { storage.key.name }

  /// The typed payload, the published data, or what `userInfo` has under ``dataKey``.
  ///
  /// It is nil for a `Void` topic.
  public var data: (any Sendable)? {
    storage.isFoundationStyle ? Self.unchecked(storage.userInfo?[Self.dataKey]) : storage.data
  }

  /// Who posted. It is nil if nobody was named, for a replay, and for a sender in its `deinit`.
  public var sender: Any? { storage.sender }

  /// The `userInfo` of a Foundation-style post.
  public var userInfo: [AnyHashable: Any]? { storage.userInfo }

  var key: TopicKey { storage.key }

  var isFoundationStyle: Bool { storage.isFoundationStyle }

  var notification: Notification {
    Notification(
      name: Notification.Name(name),
      object: sender,
      userInfo: storage.isFoundationStyle ? userInfo : storage.data.map { [Self.dataKey: $0] }
    )
  }

  var withoutSender: NotifyEvent {
    sender == nil ? self : NotifyEvent(key, passingOn: self, sender: nil)
  }

  init(_ key: TopicKey, data: (any Sendable)?, sender: AnyObject?) {
    storage = Storage(key, data: data, sender: sender.flatMap(surviving))
  }

  /// The event of a typed post.
  package init<Payload>(_ key: TopicKey, payload: Payload, sender: AnyObject?) {
    if Payload.self == NotifyEvent.self, let event = payload as? NotifyEvent {
      self.init(key, passingOn: event, sender: sender)
    } else {
      self.init(
        key,
        data: Payload.self == Void.self ? nil : Self.unchecked(.some(payload)),
        sender: sender
      )
    }
  }

  init(_ key: TopicKey, notification: Notification, sender: Sender) {
    var object: Any? = notification.object
    if case .object(let instance) = sender { object = surviving(instance) }
    storage = Storage(
      key,
      data: nil,
      sender: object,
      userInfo: notification.userInfo,
      isFoundationStyle: true
    )
  }

  private init(_ key: TopicKey, passingOn event: NotifyEvent, sender: AnyObject?) {
    storage = Storage(
      key,
      data: event.storage.data,
      sender: sender.flatMap(surviving),
      userInfo: event.userInfo,
      isFoundationStyle: event.isFoundationStyle
    )
  }

  /// For what came out of a `userInfo`, and for payloads whose `Sendable` was erased on the way.
  private static func unchecked(_ value: Any?) -> (any Sendable)? {
    // Safe: `Sendable` has no witness table, so the two types are laid out alike.
    unsafeBitCast(value, to: (any Sendable)?.self)
  }
}

extension NotifyEvent: CustomStringConvertible {
  /// The event's name, and its data or `userInfo`.
  public var description: String {
    storage.data.map { "\(name): \($0)" } ?? userInfo.map { "\(name): \($0)" } ?? name
  }
}
