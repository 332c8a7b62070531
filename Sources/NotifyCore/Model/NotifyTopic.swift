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
public struct NotifyTopic<Payload: Sendable>: _NonisolatedTopic {
  // One more field, and Swift 6.3 makes invalid SIL for a pack of topics.
  let key: TopicKey
  let coding: TopicCoding?
  private(set) var options: SharedListeningOptions?
  let posting: TopicPosting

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
    self.init(key: TopicKey(name: name.rawValue), coding: TopicCoding(decode: decode))
  }

  /// Creates a topic that is a Foundation notification in both directions, so that its poster can
  /// become typed while its observers stay as they are.
  ///
  /// ```swift
  /// NotifyTopic<String>(decoding: .episodeChanged) { $0.object as? String }
  ///   encoding: { id, notification in notification.object = id }
  /// ```
  ///
  /// A post through it reaches Foundation-style observers, here and in the bridged center, in the
  /// encoded form. Everyone hears it once.
  ///
  /// - Parameters:
  ///   - name: The notification's name.
  ///   - decode: Makes the payload, on the posting thread, for each observer. Nil skips the post.
  ///   - encode: Fills in a notification, whose `object` is at first the post's sender. Its name
  ///     stays the topic's.
  public init(
    decoding name: Notification.Name,
    _ decode: @escaping @Sendable (Notification) -> Payload?,
    encoding encode: @escaping @Sendable (Payload, inout Notification) -> Void
  ) {
    self.init(
      key: TopicKey(name: name.rawValue),
      coding: TopicCoding(decode: decode, encode: encode)
    )
  }

  var isSticky: Bool {
    @inline(__always) get { posting == .sticky }
  }

  /// Whether a post goes straight to a listener.
  var isPlain: Bool {
    @inline(__always) get { !isSticky && coding == nil && options == nil }
  }

  /// This topic, with other listening options.
  func changingOptions(_ change: (inout ListeningOptions) -> Void) -> NotifyTopic {
    var changed: ListeningOptions = options?.value ?? .init()
    change(&changed)
    var topic: NotifyTopic = self
    topic.options = SharedListeningOptions(changed)
    return topic
  }

  /// Whether observers of this value and of `other` hear the same.
  func listensAlike(_ other: NotifyTopic) -> Bool {
    key == other.key && isSticky == other.isSticky && coding === other.coding
      && options?.value == other.options?.value
  }

  init(key: TopicKey, isSticky: Bool = false, coding: TopicCoding? = nil) {
    self.key = key
    self.coding = coding
    let needsEvent: Bool = coding != nil || Payload.self == NotifyEvent.self || !key.isName
    posting = isSticky ? .sticky : needsEvent ? .asEvent : .plain
  }
}

/// Not nested in the topic, where it would be generic, and slower to compare.
enum TopicPosting {
  case plain
  /// A post needs more than its payload as it is, or is to be refused.
  case asEvent
  /// Posting through this value keeps the payload, and observing through it replays that.
  case sticky
}

/// Conforming to a protocol that refines `Sendable` keeps default isolation off a type's extensions. So
/// topics that are declared there need no `nonisolated`.
public protocol _NonisolatedTopic: Sendable {}

extension NotifyTopic<NotifyEvent> {
  /// Every post to the center, apart from diagnostics and protocol calls. For observing only.
  ///
  /// On a bridging center, it hears a post that is made directly in Foundation only if the name has
  /// an observer here other than a block or a selector.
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
