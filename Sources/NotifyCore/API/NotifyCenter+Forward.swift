extension NotifyCenter {
  /// Passes a topic's posts on to the bridged Foundation center, for as long as the token lives.
  ///
  /// Foundation's observers hear each post once, after this center's, however many tokens there
  /// are. They find the payload under ``NotifyEvent/dataKey`` in `userInfo`. Posts made with
  /// ``post(name:object:userInfo:)`` need no forwarding.
  public func forward<Payload>(
    _ topic: NotifyTopic<Payload>,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) -> ObserverToken {
    guard bridge != nil, topic.key.isName else {
      report(
        .invalidArgument,
        topic.key,
        bridge == nil
          ? "This center bridges nothing to forward to. Use NotifyCenter.default or NotifyCenter(bridging:)."
          : "Only a name can be forwarded. Call forward for each topic."
      )
      return ObserverToken()
    }
    return add(Forward(.init(.forward, fileID: fileID, line: line), owner: nil), to: topic.key)
  }

  func forward(_ post: inout Post, on thread: CurrentThread) {
    bridge?.send(post.event.notification, on: thread)
  }
}

/// Marks the posts that it hears as wanted by Foundation. Unchecked: as `Registration`.
private final class Forward: Registration, @unchecked Sendable {
  override var details: [String] { ["forwards to Foundation"] }

  override func receive(_ post: inout Post) {
    if state.isActive { post.hasForward = true }
  }
}
