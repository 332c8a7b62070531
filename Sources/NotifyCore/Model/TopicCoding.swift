import Foundation

/// How a topic's payload is read from a Foundation notification, and perhaps written to one.
///
/// It is not generic, since each post would then look up its type's metadata.
final class TopicCoding: Sendable {
  private let decoder: ErasedFunction
  private let encoder: ErasedFunction?

  init<Payload>(
    decode: @escaping @Sendable (Notification) -> Payload?,
    encode: (@Sendable (Payload, inout Notification) -> Void)? = nil
  ) {
    decoder = ErasedFunction(decode)
    encoder = encode.map { encode in
      ErasedFunction { (post: (payload: Payload, notification: Notification)) -> Notification in
        var notification: Notification = post.notification
        encode(post.payload, &notification)
        return notification
      }
    }
  }

  var encodes: Bool { encoder != nil }

  /// Nil skips the post.
  @inline(__always)
  func decode<Payload>(_ notification: Notification) -> Payload? {
    decoder.call(notification, otherwise: nil)
  }

  func encode<Payload>(_ payload: Payload, in notification: Notification) -> Notification {
    encoder?.call((payload: payload, notification: notification), otherwise: notification)
      ?? notification
  }
}
