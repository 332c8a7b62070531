// This exists only for its message. Without it, the compiler blames an unrelated overload.

import NotifyCore

extension PubSubParticipant {
  /// Explains a post that lacks its payload.
  @available(*, unavailable, message: "This topic has a payload. Pass it after the topic.")
  public func publish<Payload>(_ topic: NotifyTopic<Payload>) {}
}
