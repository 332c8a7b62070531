import Foundation

/// The message that a Foundation-style post was made for. Only the observers of messages get it.
///
/// Unchecked: one that isn't `Sendable` is read on the main actor alone, and freed there.
struct CarriedMessage: @unchecked Sendable {
  fileprivate let value: Any
  /// After `value`, so that it is the last to let go.
  private let hold: MainActorHold?

  init(_ message: some NotifyCenter.AsyncMessage) { (value, hold) = (message, nil) }

  @MainActor init(_ message: some NotifyCenter.MainActorMessage) {
    (value, hold) = (message, MainActorHold(ofValueOnMainActor: message))
  }
}

// `dump(event)` would otherwise read the message on any thread.
extension CarriedMessage: CustomReflectable {
  var customMirror: Mirror { Mirror(self, children: []) }
}

/// Why a message's observer is skipped. A main-actor message is made inside its handler, which throws this.
struct UnmadeMessage: Error {
  /// The end of a sentence that starts with the observer.
  let problem: String

  fileprivate init(_ type: any Any.Type) {
    problem =
      """
      expects \(type), but its makeMessage returned nil, so it is skipped. Write one that accepts this \
      notification, or post the message.
      """
  }
}

extension NotifyEvent {
  /// What the observer of a message with a name of its own gets: the one that was posted, or else a new one.
  func message<Message>(orMake make: (Notification) -> Message?) throws(UnmadeMessage) -> Message {
    let posted: Message? = carriedMessage?.value as? Message ?? data as? Message
    guard let message = posted ?? make(notification) else {
      throw UnmadeMessage(Message.self)
    }
    return message
  }
}
