extension NotifyCenter {
  /// Passes a topic's posts on to the bridged Foundation center, for as long as the token lives.
  ///
  /// Blocks and selectors hear each post once, after this center's own observers, however many tokens
  /// there are. They find the payload under ``NotifyEvent/dataKey`` in `userInfo`. Posts made with
  /// ``post(name:object:userInfo:fileID:line:)`` need no forwarding.
  public func forward<Payload>(
    _ topic: NotifyTopic<Payload>,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) -> ObserverToken {
    guard dispatcher.bridge != nil, topic.key.isName, topic.options == nil else {
      dispatcher.report(
        .invalidArgument,
        topic.key,
        dispatcher.bridge == nil
          ? "This center bridges nothing to forward to. Use NotifyCenter.default or NotifyCenter(bridging:)."
          : "Only a name with no options can be forwarded. Call forward for each topic."
      )
      return ObserverToken()
    }
    // It comes first, so that observers which will hear the post in Foundation know to leave it.
    let options: ObserverOptions = .init(role: .forward, location: SourceLocation(fileID, line))
    let registration: Registration = .init(options, taking: Never.self, extras: .init())
    _ = dispatcher.registry.add(registration, to: topic.key, Ownership())
    return ObserverToken(registration)
  }
}
