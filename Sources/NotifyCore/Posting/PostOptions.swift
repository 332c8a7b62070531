/// Where a post comes from, and how far it may go.
struct PostOptions {
  /// Which sides of a bridge a post is for.
  enum Reach {
    /// This center alone, unless a `forward` changes that.
    case center
    /// This center's own observers, and then Foundation.
    case forwarded
    /// This center's own observers, since Foundation's have it already.
    case relayed
  }

  enum Tracing {
    case off
    /// The post has begun the trace, and ends it.
    case own
    /// It goes on with what a traced post has left.
    case inherited
  }

  /// The poster keeps it alive. Left out when the payload is an event, which has the sender.
  var sender: Unretained<AnyObject> = nil
  var senderKey: SenderKey = .none
  /// Zero unless the post is sticky.
  var stickyVersion: Int64 = 0
  /// The poster keeps it alive.
  var receipt: Unretained<Receipt> = nil
  /// Nil for a post that Foundation or the center has made.
  var poster: SourceLocation?
  /// The poster's, where another thread delivers the post for it.
  var priority: Urgency?

  /// Whether observers of other types hear the post with no data.
  var hidesPayload: Bool = false
  /// Whether synchronous main-actor handlers must run before a post from the main actor returns.
  var isFoundationStyle: Bool = false
  /// Whether the current call is this post's stand-in.
  var hasStandIn: Bool = false
  var isReplay: Bool = false
  var tracing: Tracing = .off
  var reachesWildcards: Bool = true
  var reach: Reach = .center

  var isAwaited: Bool {
    @inline(__always) get { !receipt.isEmpty }
  }

  /// Whether each call's outcome is wanted.
  var isWatched: Bool {
    @inline(__always) get { isAwaited || tracing != .off }
  }

  /// Who made the post, as the end of a sentence.
  var origin: String {
    poster.map { "posted at \($0)" }
      ?? (isReplay
        ? "replayed" : reach == .relayed ? "posted by Foundation" : "posted by the center")
  }

  /// The post as a value that may be kept.
  @inline(__always)
  func event<Payload: Sendable>(of payload: Payload, to key: TopicKey) -> NotifyEvent {
    guard Payload.self != NotifyEvent.self, !isFoundationStyle, !hidesPayload, sender.isEmpty else {
      return otherEvent(of: payload, to: key)
    }
    return NotifyEvent(key, payload: payload, sender: nil)
  }

  @inline(never)
  private func otherEvent<Payload: Sendable>(of payload: Payload, to key: TopicKey) -> NotifyEvent {
    if Payload.self == NotifyEvent.self { return asSameType(payload) }
    if Payload.self == PostedNotification.self {
      return NotifyEvent(
        key,
        notification: (asSameType(payload) as PostedNotification).notification
      )
    }
    guard !hidesPayload else { return NotifyEvent(key, payload: (), sender: sender.value) }
    return NotifyEvent(key, payload: payload, sender: sender.value)
  }
}
