import NotifyCore

/// A class or actor that publishes and subscribes through its own methods.
///
/// ```swift
/// @MainActor final class CartScreen: PubSubParticipant {
///   func start() {
///     subscribe("cart.changed") { (self, event) in self.render(event.data) }
///     publish("cart.opened")
///   }
/// }
/// ```
///
/// The participant owns its subscriptions, which end with it, and is the sender of what it
/// publishes.
public protocol PubSubParticipant: _OptionalCenterProvider {
  /// The center to publish and subscribe on. It may be an optional. With nil or none, it is
  /// `NotifyCenter.default`.
  nonisolated var notifyCenter: NotifyCenter { get }
}

/// Lets a participant's `notifyCenter` be an optional, which would otherwise be ignored in silence.
public protocol _OptionalCenterProvider: AnyObject, Sendable {
  /// The participant's center, if it declares an optional one.
  nonisolated var notifyCenter: NotifyCenter? { get }
}

extension _OptionalCenterProvider {
  /// The default center.
  @_disfavoredOverload
  public nonisolated var notifyCenter: NotifyCenter? { .default }

  fileprivate var optionalCenter: NotifyCenter? { notifyCenter }
}

extension PubSubParticipant {
  /// The participant's optional center, or else the default center.
  public nonisolated var notifyCenter: NotifyCenter { optionalCenter ?? .default }

  /// Publishes under a name, with any data or none.
  public func publish(
    _ topic: NotifyTopic<NotifyEvent>,
    data: consuming (any Sendable)? = nil,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) {
    notifyCenter.publish(topic, data: data, from: self, fileID: fileID, line: line)
  }

  /// Publishes a typed payload.
  public func publish<Payload>(
    _ topic: NotifyTopic<Payload>,
    _ payload: Payload,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) {
    notifyCenter.post(topic, payload, from: self, fileID: fileID, line: line)
  }

  /// Publishes to a topic that has no payload.
  public func publish(
    _ topic: NotifyTopic<Void>,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) { notifyCenter.post(topic, from: self, fileID: fileID, line: line) }

  /// Ends this participant's subscriptions to a name: all of them, or those made with `sender`.
  ///
  /// Its tasks and other observations go on.
  public func unsubscribe<Payload>(_ topic: NotifyTopic<Payload>, from sender: AnyObject? = nil) {
    notifyCenter.removeSubscriptions(of: self, to: topic, from: sender)
  }

  /// Ends all of this participant's subscriptions. Its tasks and other observations go on.
  public func unsubscribeAll() {
    notifyCenter.removeAllSubscriptions(of: self)
  }
}
