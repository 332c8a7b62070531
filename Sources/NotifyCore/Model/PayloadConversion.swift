import Foundation

extension NotifyEvent {
  /// What an observer of `Payload` makes of this event. A mismatch gives nil, and the end of a sentence
  /// that starts with the observer.
  @inline(__always)
  func payload<Payload>(coding: TopicCoding?, onMismatch: (String) -> Void) -> Payload? {
    // Each way is a function of its own, so that the stack has few copies of a large payload at once.
    guard let coding, needsDecoding(by: coding), Payload.self != NotifyEvent.self else {
      return undecodedPayload(onMismatch: onMismatch)
    }
    return decoded(by: coding)
  }

  /// A typed post that was forwarded through Foundation has nothing to decode but its data.
  @inline(__always)
  private func decoded<Payload>(by coding: TopicCoding) -> Payload? {
    let decoded: Payload? = coding.decode(notification)
    if case .none = decoded, !isEncoded { return castData() }
    return decoded
  }

  @inline(never)
  private func undecodedPayload<Payload>(onMismatch: (String) -> Void) -> Payload? {
    if Payload.self == NotifyEvent.self { return .some(asSameType(self)) }
    if Payload.self == Void.self { return .some(asSameType(())) }
    return castData() ?? wrappedData(onMismatch: onMismatch)
  }

  @inline(never)
  private func castData<Payload>() -> Payload? { data.flatMap { $0 as? Payload } }

  @inline(never)
  private func wrappedData<Payload>(onMismatch: (String) -> Void) -> Payload? {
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
