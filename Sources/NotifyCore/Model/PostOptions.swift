/// Where a post comes from, and how far it may go.
struct PostOptions {
  /// The poster keeps it alive. Left out when the payload is an event, which has the sender.
  unowned(unsafe) var sender: AnyObject?
  var senderKey: SenderKey = .none
  var sticky: StickyMark = .init()
  var hasCaughtUpOnMainActor: Bool = false
  var reachesWildcards: Bool = true
  /// False for Foundation-style posts, which Foundation hears anyway.
  var mayBeForwarded: Bool = true
}
