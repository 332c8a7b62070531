import Foundation

/// A notification on its way through Foundation, which will hand it back to our relay.
///
/// A marker would show in `userInfo`, and "the next one of this name" could be a post nested in
/// one of Foundation's own observers. So the echo is known by its content. A nested post with the
/// very same content may be taken for it, and then the echo is delivered in that post's stead.
final class ExpectedEcho {
  let notification: Notification
  let bridge: FoundationBridge
  var isPending: Bool = true

  init(of notification: Notification, through bridge: FoundationBridge) {
    self.notification = notification
    self.bridge = bridge
  }

  func claim(_ heard: Notification) -> Bool {
    guard isPending, heard.isSamePost(as: notification) else { return false }
    isPending = false
    return true
  }
}
