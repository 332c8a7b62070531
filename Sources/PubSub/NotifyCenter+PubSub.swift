import NotifyCore

extension NotifyCenter {
  /// Where this center runs nonisolated handlers that are subscribed without `on:`.
  ///
  /// It is `.postingThread` at first. Setting it doesn't move earlier subscriptions.
  public var pubSubDestination: Destination {
    get { subscriptionDestination }
    set { subscriptionDestination = newValue }
  }
}
