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

  /// The poster keeps it alive. Left out when the payload is an event, which has the sender.
  unowned(unsafe) var sender: AnyObject?
  var senderKey: SenderKey = .none
  /// Zero unless the post is sticky.
  var stickyVersion: Int64 = 0
  /// The poster keeps it alive.
  unowned(unsafe) var receipt: Receipt?
  /// The poster's, where another thread delivers the post for it.
  var priority: Urgency?

  /// Whether observers of other types hear the post with no data.
  var hidesPayload: Bool = false
  /// Whether synchronous main-actor handlers must run before a post from the main actor returns.
  var isFoundationStyle: Bool = false
  var reachesWildcards: Bool = true
  var reach: Reach = .center
}
