extension NotifyCenter {
  /// The last value of a sticky topic of this name, if there is one.
  ///
  /// While a name has a last value or a sticky observer, every post of that payload type replaces the
  /// value, however it was posted.
  public func lastValue<Payload>(of topic: NotifyTopic<Payload>) -> Payload? {
    dispatcher.registry.lastValue(of: topic.key).flatMap { payload(of: $0, as: topic) }
  }

  /// Forgets the topic's last value, so that new observers get no replay, and returns it.
  @discardableResult
  public func removeLastValue<Payload>(of topic: NotifyTopic<Payload>) -> Payload? {
    dispatcher.registry.removeLastValue(of: topic.key).flatMap { payload(of: $0, as: topic) }
  }

  private func payload<Payload>(
    of value: LastValue,
    as topic: NotifyTopic<Payload>
  ) -> Payload? {
    value.event(topic.key).payload(coding: topic.coding) {
      dispatcher.report(.payloadMismatch, topic.key, "A reader of the last value \($0)")
    }
  }
}
