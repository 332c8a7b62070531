import Foundation

/// How a topic's payload is read from a Foundation notification, and perhaps written to one.
final class TopicCoding<Payload>: Sendable {
  /// Nil skips the post.
  let decode: @Sendable (Notification) -> Payload?
  let encode: (@Sendable (Payload, inout Notification) -> Void)?

  init(
    decode: @escaping @Sendable (Notification) -> Payload?,
    encode: (@Sendable (Payload, inout Notification) -> Void)? = nil
  ) {
    self.decode = decode
    self.encode = encode
  }
}
