import Foundation

/// A post of any kind, as string topics and ``NotifyTopic/all`` hear it.
///
/// As in Foundation, the compiler doesn't check that ``sender`` and ``userInfo`` are safe to use
/// on another thread, nor ``data`` when it came out of a `userInfo`.
public struct NotifyEvent: Sendable {
  /// What a post has if it came as a notification, or was encoded as one.
  private final class NotificationParts {
    let userInfo: [AnyHashable: Any]?
    /// The notification's object, unless that is the post's class-instance sender.
    let otherObject: Any?
    /// The coding of a topic with `encoding:`. Nil for a Foundation-style post.
    let encoder: AnyObject?
    /// Whether the event's data is what a decoder has made of it.
    let isDecoded: Bool

    init(
      userInfo: [AnyHashable: Any]?,
      otherObject: Any?,
      encoder: AnyObject? = nil,
      isDecoded: Bool = false
    ) {
      self.isDecoded = isDecoded
      self.userInfo = userInfo
      self.otherObject = otherObject
      self.encoder = encoder
    }
  }

  /// Unchecked: what it holds for Foundation is documented as unchecked. Only `deinit` changes the
  /// variables.
  private final class Storage: @unchecked Sendable {
    let key: TopicKey
    /// Not optional, which would be slower to copy and to destroy.
    let data: any Sendable
    let hasData: Bool
    let isSenderOnMainActor: Bool
    @exclusivity(unchecked) private(set) var sender: AnyObject?
    @exclusivity(unchecked) private(set) var parts: NotificationParts?

    @inline(__always)
    init(
      _ key: TopicKey,
      data: consuming any Sendable,
      hasData: Bool,
      sender: AnyObject?,
      parts: NotificationParts? = nil
    ) {
      self.key = key
      self.data = data
      self.hasData = hasData
      self.sender = sender.flatMap(surviving)
      self.parts = parts
      isSenderOnMainActor = sender != nil && MainQueue.isCurrent
    }

    deinit {
      if isSenderOnMainActor, !MainQueue.isCurrent { _ = takeSender() }
    }

    @inline(never)
    private func takeSender() -> MainActorHold? {
      parts = nil
      return sender.take().map(MainActorHold.init)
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
    if storage.hasData { return .some(storage.data) }
    return isFoundationStyle ? userInfo?[Self.dataKey].map(assumingSendable) : nil
  }

  /// Who posted. It is nil if nobody was named, for a replay, and for a sender in its `deinit`.
  public var sender: Any? {
    if let sender = storage.sender { return sender }
    return storage.parts?.otherObject
  }

  /// The `userInfo` of a Foundation-style post, or of a post through a topic with `encoding:`.
  public var userInfo: [AnyHashable: Any]? { storage.parts?.userInfo }

  var key: TopicKey { storage.key }

  var isFoundationStyle: Bool { storage.parts != nil && !isEncoded }

  var isEncoded: Bool { storage.parts?.encoder != nil }

  /// What a Foundation-style post has brought, unless a decoder has read it.
  var undecodedUserInfo: [AnyHashable: Any]? {
    isFoundationStyle && storage.parts?.isDecoded == false ? userInfo : nil
  }

  /// The sender as Foundation-style observers see it.
  var object: Any? { isEncoded ? storage.parts?.otherObject : sender }

  var notification: Notification {
    Notification(
      name: Notification.Name(name),
      object: object,
      userInfo: storage.parts == nil && storage.hasData ? [Self.dataKey: storage.data] : userInfo
    )
  }

  /// This event, with what a decoder has made of it as its data.
  func decoded<Payload: Sendable>(as payload: Payload) -> NotifyEvent {
    guard Payload.self != NotifyEvent.self, let old = storage.parts else { return self }
    let parts: NotificationParts = .init(
      userInfo: old.userInfo,
      otherObject: old.otherObject,
      encoder: old.encoder,
      isDecoded: true
    )
    return NotifyEvent(
      Storage(
        key,
        data: payload,
        hasData: Payload.self != Void.self,
        sender: storage.sender,
        parts: parts
      )
    )
  }

  func wasEncoded(by coding: AnyObject) -> Bool { storage.parts?.encoder === coding }

  @inline(__always)
  init(_ key: TopicKey, data: (any Sendable)?, sender: AnyObject?) {
    if let data {
      storage = Storage(key, data: data, hasData: true, sender: sender)
    } else {
      storage = Storage(key, data: (), hasData: false, sender: sender)
    }
  }

  /// The event of a typed post.
  init<Payload: Sendable>(_ key: TopicKey, payload: Payload, sender: AnyObject?) {
    if Payload.self == NotifyEvent.self, let event = payload as? NotifyEvent {
      self.init(key, passingOn: event, sender: sender)
    } else {
      self.init(Storage(key, data: payload, hasData: Payload.self != Void.self, sender: sender))
    }
  }

  /// The event of a typed post through a topic with `encoding:`.
  init<Payload: Sendable>(
    _ key: TopicKey,
    encoding payload: Payload,
    with coding: TopicCoding<Payload>,
    sender: AnyObject?
  ) {
    var notification: Notification = .init(
      name: Notification.Name(key.name),
      object: sender.flatMap(surviving)
    )
    coding.encode?(payload, &notification)
    let parts: NotificationParts = .init(
      userInfo: notification.userInfo,
      otherObject: notification.object,
      encoder: coding
    )
    storage = Storage(
      key,
      data: payload,
      hasData: Payload.self != Void.self,
      sender: sender,
      parts: parts
    )
  }

  init(_ key: TopicKey, notification: Notification, sender: Sender) {
    let instance: AnyObject? = sender.object
    let parts: NotificationParts = .init(
      userInfo: notification.userInfo,
      otherObject: sender.isSome && instance == nil ? notification.object : nil
    )
    storage = Storage(key, data: (), hasData: false, sender: instance, parts: parts)
  }

  private init(_ storage: Storage) { self.storage = storage }

  private init(_ key: TopicKey, passingOn event: NotifyEvent, sender: AnyObject?) {
    let parts: NotificationParts? = event.storage.parts.map { parts in
      event.isEncoded ? parts : NotificationParts(userInfo: parts.userInfo, otherObject: nil)
    }
    storage = Storage(
      key,
      data: event.storage.data,
      hasData: event.storage.hasData,
      sender: sender,
      parts: parts
    )
  }
}

extension NotifyEvent: CustomStringConvertible {
  /// The event's name, and its data or `userInfo`.
  public var description: String {
    storage.hasData ? "\(name): \(storage.data)" : userInfo.map { "\(name): \($0)" } ?? name
  }
}
