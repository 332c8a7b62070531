import Foundation

/// How a topic's payload is read from a Foundation notification, and perhaps written to one.
///
/// A decoder's result is passed on, and never named as an optional, since each post would then have to look
/// up that type's metadata.
final class TopicCoding: Sendable {
  private let decoder: any PayloadDecoder
  private let encoder: ErasedFunction?

  init<Payload>(
    decode: @escaping @Sendable (Notification) -> Payload?,
    encode: (@Sendable (Payload, inout Notification) -> Void)? = nil
  ) {
    decoder = ClosureDecoder(decode: decode)
    encoder = encode.map { encode in
      ErasedFunction { (post: (payload: Payload, notification: Notification)) -> Notification in
        var notification: Notification = post.notification
        encode(post.payload, &notification)
        return notification
      }
    }
  }

  var encodes: Bool { encoder != nil }

  /// Calls `body` with the payload, and returns true, unless the decoder skips the post.
  @inline(__always)
  func decode<Payload>(_ notification: Notification, _ body: (Payload) -> Void) -> Bool {
    decoder.decode(notification, body)
  }

  func encode<Payload>(_ payload: Payload, in notification: Notification) -> Notification {
    encoder?.call((payload: payload, notification: notification), otherwise: notification)
      ?? notification
  }
}

private protocol PayloadDecoder: AnyObject, Sendable {
  func decode<Payload>(_ notification: Notification, _ body: (Payload) -> Void) -> Bool
}

private final class ClosureDecoder<Result: AnyOptional>: PayloadDecoder {
  private let closure: @Sendable (Notification) -> Result

  init(decode: @escaping @Sendable (Notification) -> Result) { closure = decode }

  func decode<Payload>(_ notification: Notification, _ body: (Payload) -> Void) -> Bool {
    closure(notification).unwrap(into: body)
  }
}
