import Foundation

/// Turns a Foundation-style post into a payload, or into nil to skip it.
package typealias PayloadDecoder<Payload> = @Sendable (Notification) -> Payload?

extension NotifyCenter {
  /// What an observer of `Payload` makes of `event`. A mismatch is reported, and gives nil.
  package func payload<Payload>(
    of event: NotifyEvent,
    decode: PayloadDecoder<Payload>?
  ) -> Payload? {
    if Payload.self == NotifyEvent.self { return event as? Payload }
    if let decode, event.isFoundationStyle {
      // A typed post that was forwarded through Foundation has nothing to decode but its data.
      return decode(event.notification) ?? event.data.flatMap { $0 as? Payload }
    }
    if Payload.self == Void.self { return () as? Payload }
    if let data = event.data, let payload = data as? Payload { return payload }

    let found: String = event.data.map { "\(type(of: $0))" } ?? "no data"
    let remedy: String =
      event.isFoundationStyle
      ? "Declare the topic with NotifyTopic(decoding:), or put the payload under NotifyEvent.dataKey."
      : "Post the type that the topic declares, or give the two topics different names."
    report(
      .payloadMismatch,
      event.key,
      "An observer expects \(Payload.self), but the post has \(found), so it is skipped. \(remedy)"
    )
    return nil
  }
}
