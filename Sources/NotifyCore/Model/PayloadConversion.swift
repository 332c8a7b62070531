import Foundation

extension NotifyEvent {
  /// What an observer of `Payload` makes of this event. A mismatch gives nil, and the end of a sentence
  /// that starts with the observer.
  func payload<Payload>(coding: TopicCoding<Payload>?, onMismatch: (String) -> Void) -> Payload? {
    if let event = exactly(self, as: Payload.self) { return event }
    // The topic that encoded a post gets the payload itself, which decoding might not restore.
    if let coding, isEncoded, !wasEncoded(by: coding) { return coding.decode(notification) }
    if let coding, isFoundationStyle {
      // A typed post that was forwarded through Foundation has nothing to decode but its data.
      return coding.decode(notification) ?? data.flatMap { $0 as? Payload }
    }
    if Payload.self == Void.self { return () as? Payload }
    if let data, let payload = data as? Payload { return payload }

    let wrapper: (any PayloadWrapper.Type)? = Payload.self as? any PayloadWrapper.Type
    if let wrapped = wrapper?.init(data: data) { return wrapped as? Payload }

    let expected: any Any.Type = wrapper?.wrappedType ?? Payload.self
    let found: String = data.map { "\(type(of: $0))" } ?? "no data"
    let remedy: String =
      isFoundationStyle
      ? "Declare the topic with NotifyTopic(decoding:), or put the payload under NotifyEvent.dataKey."
      : "Post the type that the topic declares, or give the two topics different names."
    onMismatch("expects \(expected), but the post has \(found), so it is skipped. \(remedy)")
    return nil
  }
}

/// A payload type that stands in for the one that the user declared.
protocol PayloadWrapper {
  static var wrappedType: any Any.Type { get }

  init?(data: Any?)
}
