import Foundation

/// A name to post to and observe, with the type of what is posted.
///
/// ```swift
/// extension NotifyTopic<User> {
///   static let didLogin = NotifyTopic(name: "session.didLogin")
/// }
/// ```
///
/// A topic's identity is its name, so typed, string and Foundation-style code hear each other.
/// Declare topics with `static let`: the name is hashed when the topic is made.
public struct NotifyTopic<Payload: Sendable>: Sendable {
  package let key: TopicKey
  package let decode: PayloadDecoder<Payload>?

  /// Whether posting through this value keeps the payload, and observing through it replays that.
  let isSticky: Bool

  /// The name that posts and observers meet under.
  public var name: String { key.displayName }

  /// Creates a topic.
  ///
  /// - Parameters:
  ///   - name: Any string. A prefix such as `"session."` keeps modules out of each other's way.
  ///   - sticky: Whether the center keeps the last payload, and replays it to new observers.
  public init(name: String, sticky: Bool = false) {
    self.init(key: TopicKey(name: name), isSticky: sticky)
  }

  /// Creates a typed view of a Foundation notification.
  ///
  /// ```swift
  /// NotifyTopic<Data>(decoding: FileHandle.readCompletionNotification) {
  ///   $0.userInfo?[NSFileHandleNotificationDataItem] as? Data
  /// }
  /// ```
  ///
  /// - Parameters:
  ///   - name: The notification's name.
  ///   - decode: Makes the payload, on the posting thread, for each observer. Nil skips the post.
  public init(
    decoding name: Notification.Name,
    _ decode: @escaping @Sendable (Notification) -> Payload?
  ) {
    self.init(key: TopicKey(name: name.rawValue), decode: decode)
  }

  private init(key: TopicKey, isSticky: Bool = false, decode: PayloadDecoder<Payload>? = nil) {
    self.key = key
    self.isSticky = isSticky
    self.decode = decode
  }
}

extension NotifyTopic<NotifyEvent> {
  /// Every post to the center, apart from diagnostics and protocol calls. For observing only.
  ///
  /// On a bridging center, it hears Foundation's posts only of names that have their own observer.
  public static var all: NotifyTopic { NotifyTopic(key: .all) }

  /// Every post under `name`, whatever its payload.
  public static func named(_ name: String) -> NotifyTopic { NotifyTopic(name: name) }

  /// Every post under a Foundation notification's name, whatever its payload.
  public static func named(_ name: Notification.Name) -> NotifyTopic { named(name.rawValue) }
}

extension NotifyTopic<NotifyCenter.Diagnostic> {
  /// A center's reports of misuse. While nobody observes them, they go to standard error.
  public static let diagnostics: NotifyTopic = .init(name: "NotifyCenter.diagnostics")
}

extension NotifyTopic: ExpressibleByStringInterpolation, ExpressibleByStringLiteral,
  ExpressibleByExtendedGraphemeClusterLiteral, ExpressibleByUnicodeScalarLiteral
where Payload == NotifyEvent {
  /// Creates an untyped topic, which hears every post under its name.
  public init(stringLiteral name: String) { self.init(name: name) }
}

extension NotifyTopic: Hashable, CustomStringConvertible {
  /// The topic's name.
  public var description: String { name }

  /// Whether two topics have the same name.
  public static func == (left: NotifyTopic, right: NotifyTopic) -> Bool { left.key == right.key }

  /// Hashes the topic's name.
  public func hash(into hasher: inout Hasher) { hasher.combine(key) }
}
