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
    guard isPending, heard.name == notification.name,
      Self.isAlike(heard.object, notification.object),
      Self.isSame(heard.userInfo, notification.userInfo)
    else { return false }
    isPending = false
    return true
  }

  /// False only for what is certainly different. Objective-C hands values back as objects.
  private static func isAlike(_ heard: Any?, _ sent: Any?) -> Bool {
    switch (Sender(heard), Sender(sent)) {
    case (.none, .none), (.opaque, .opaque), (.object, .opaque): true
    case (.object(let heard), .none): heard is NSNull
    case (.object(let heard), .object(let sent)): heard === sent
    // NaN differs even from itself.
    case (.object, .value(let sent)), (.value, .value(let sent)):
      heard as? AnyHashable == sent || sent != sent
    default: false
    }
  }

  private static func isSame(_ heard: [AnyHashable: Any]?, _ sent: [AnyHashable: Any]?) -> Bool {
    guard let heard, let sent else { return heard == nil && sent == nil }
    #if canImport(ObjectiveC)
      // The trip through NSDictionary need not keep the storage.
      return heard.count == sent.count && sent.allSatisfy { isAlike(heard[$0.key], $0.value) }
    #else
      // Safe: a dictionary is one reference, and the bits are only compared.
      return unsafeBitCast(heard, to: UInt.self) == unsafeBitCast(sent, to: UInt.self)
    #endif
  }
}
