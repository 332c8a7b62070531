extension NotifyCenter {
  /// Holds back later posts' calls to the observers and subscriptions of `owner`, until ``resume(_:isolation:)``.
  ///
  /// ```swift
  /// override func viewDidDisappear(_ animated: Bool) { center.pause(self) }
  /// override func viewWillAppear(_ animated: Bool) { center.resume(self) }
  /// ```
  ///
  /// The calls wait as they would behind a busy actor, so `latest`, `buffered` and `throttled` bound them. They
  /// hold up no flush, and keep neither the owner nor their sender alive. Pausing twice is pausing once.
  ///
  /// Debounced observers, tasks, protocol observers, and observers that Foundation's methods added go on.
  public func pause(_ owner: AnyObject) {
    guard !(owner is ObserverToken) else {
      return dispatcher.report(
        .invalidArgument,
        nil,
        "pause was given a token. Pass the owner of the observers that should wait."
      )
    }
    dispatcher.pause(owner)
  }

  /// Ends the pause of `owner`, if there is one.
  ///
  /// The calls that have waited run in order before this returns, as far as they are synchronous and can run on
  /// the caller's thread or actor. The rest are queued.
  public func resume(_ owner: AnyObject, isolation: isolated (any Actor)? = #isolation) {
    dispatcher.resume(owner, on: isolation)
  }
}
