import Foundation

// Whether a notification that Foundation hands back is one that we sent. These say no only to what
// is certainly different, because Objective-C hands values back as objects.

extension Notification {
  /// For a post that is handed back as it is.
  func isSamePost(as sent: Notification) -> Bool {
    #if canImport(ObjectiveC)
      // The trip through NSDictionary need not keep the storage.
      return hasContent(of: sent, comparesObjectsByValue: false)
    #else
      guard name == sent.name, isAlike(object, sent.object, byValue: false) else { return false }
      guard let heard = userInfo, let sent = sent.userInfo else {
        return userInfo == nil && sent.userInfo == nil
      }
      return sharesStorage(heard, sent)
    #endif
  }

  /// For a post that may have been copied.
  func hasContent(of sent: Notification, comparesObjectsByValue: Bool = true) -> Bool {
    name == sent.name && isAlike(object, sent.object, byValue: comparesObjectsByValue)
      && userInfo?.count ?? 0 == sent.userInfo?.count ?? 0
      && (sent.userInfo ?? [:]).allSatisfy {
        isAlike(userInfo?[$0.key], $0.value, byValue: comparesObjectsByValue)
      }
  }
}

private func isAlike(_ heard: Any?, _ sent: Any?, byValue: Bool) -> Bool {
  if heard == nil, sent == nil { return true }
  return switch (Sender(heard), Sender(sent)) {
  case (.none, .none), (.opaque, .opaque), (.object, .opaque): true
  case (.object(let heard), .none): heard is NSNull
  case (.object(let heard), .object(let sent)):
    heard === sent || (byValue && (sent as? NSObject)?.isEqual(heard) == true)
  case (.value(let heard), .value(let sent)): heard == sent || isBox(heard.base, of: sent)
  case (.object(let heard), .value(let sent)): isBox(heard, of: sent)
  default: false
  }
}

/// An `NSValue` isn't equal to the `NSRange` in it as `AnyHashable`, but casts back to it.
private func isBox(_ heard: Any, of sent: AnyHashable) -> Bool {
  func matches<Value: Hashable>(_ sent: Value) -> Bool {
    // NaN differs even from itself.
    heard as? Value == sent || sent != sent
  }
  if let value = sent.base as? any Hashable, matches(value) { return true }
  return (heard as? NSObject)?.isEqual(sent.base as AnyObject) == true
}
