import Foundation

/// A notification as a payload. A Foundation-style post lends its own, and so makes no event for the observers
/// that take one.
///
/// Unchecked: as in Foundation.
struct PostedNotification: Wrapper, @unchecked Sendable {
  typealias Wrapped = Notification

  let notification: Notification
}

extension NotifyTopic<PostedNotification> {
  /// With nil, every name.
  init(_ name: Notification.Name?) {
    self.init(key: name.map { TopicKey(name: $0.rawValue) } ?? .all)
  }
}
