import Foundation

extension NotifyEvent {
  /// Calls `body` with what an observer of `Payload` makes of this event. A mismatch gives the end of a
  /// sentence that starts with the observer.
  @inline(__always)
  func withPayload<Payload>(
    coding: TopicCoding?,
    onMismatch: (String) -> Void,
    _ body: (Payload) -> Void
  ) {
    // Each way is a function of its own, so that the stack has few copies of a large payload at once.
    guard let coding, needsDecoding(by: coding), Payload.self != NotifyEvent.self else {
      return withUndecodedPayload(onMismatch: onMismatch, body)
    }
    if !coding.decode(notification, body) { withPayloadDespiteDecoder(body) }
  }

  /// A typed post that was forwarded through Foundation has nothing to decode but its data.
  func withPayloadDespiteDecoder<Payload>(_ body: (Payload) -> Void) {
    if !isEncoded { withData(body) }
  }

  func payload<Payload>(coding: TopicCoding?, onMismatch: (String) -> Void) -> Payload? {
    var result: Payload?
    withPayload(coding: coding, onMismatch: onMismatch) { (payload: Payload) in result = payload }
    return result
  }

  @inline(never)
  private func withUndecodedPayload<Payload>(
    onMismatch: (String) -> Void,
    _ body: (Payload) -> Void
  ) {
    if Payload.self == NotifyEvent.self { return withSameType(self, body) }
    if Payload.self == PostedNotification.self {
      return withSameType(PostedNotification(notification: notification), body)
    }
    if Payload.self == Void.self { return withSameType((), body) }
    if !withData(body), let other: Payload = otherPayload(onMismatch: onMismatch) { body(other) }
  }

  /// Returns false if the data is no `Payload`.
  @discardableResult
  @inline(never)
  private func withData<Payload>(_ body: (Payload) -> Void) -> Bool {
    guard let data, let payload = data as? Payload else { return false }
    body(payload)
    return true
  }

  /// For a payload that is not the data as it is: an async message, or a wrapper.
  @inline(never)
  private func otherPayload<Payload>(onMismatch: (String) -> Void) -> Payload? {
    if let type = Payload.self as? any NotifyCenter.AsyncMessage.Type, isUnderOwnName(of: type) {
      do {
        return try message { type.makeMessage($0) as? Payload }
      } catch {
        onMismatch(error.problem)
        return nil
      }
    }
    let wrapper: (any PayloadWrapper.Type)? = Payload.self as? any PayloadWrapper.Type
    if let wrapped = wrapper?.init(data: data) { return wrapped as? Payload }

    let expected: any Any.Type = wrapper?.wrappedType ?? Payload.self
    let found: String = data.map { "\(type(of: $0))" } ?? "no data"
    let remedy: String = remedy(for: expected)
    onMismatch("expects \(expected), but the post has \(found), so it is skipped. \(remedy)")
    return nil
  }

  private func isUnderOwnName(of type: (some NotifyCenter.AsyncMessage).Type) -> Bool {
    let name: MessageName = .init(of: type)
    return name.isOwn && name.key == key
  }

  private func remedy(for expected: any Any.Type) -> String {
    if expected is any NotifyCenter.MainActorMessage.Type
      || expected is any NotifyCenter.AsyncMessage.Type
    {
      """
      Post and observe it as a message. To meet notifications, that needs a name of its own and a makeMessage.
      """
    } else if isFoundationStyle {
      "Declare the topic with NotifyTopic(decoding:), or put the payload under NotifyEvent.dataKey."
    } else {
      "Post the type that the topic declares, or give the two topics different names."
    }
  }
}

/// A payload type that stands in for the one that the user declared.
protocol PayloadWrapper {
  static var wrappedType: any Any.Type { get }

  init?(data: Any?)
}
