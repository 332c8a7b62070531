extension NotifyCenter {
  /// Posts `payload` to the observers of `topic`.
  ///
  /// Nonisolated handlers run before this returns. So do main-actor handlers when you post from the
  /// main actor, unless they must queue behind calls that their owner has waiting. Calls bound for
  /// other actors and for queues wait there in order.
  ///
  /// - Parameters:
  ///   - topic: The topic to post to. ``NotifyTopic/all`` is for observing only.
  ///   - payload: What observers receive. A ``NotifyEvent`` passes on its data and `userInfo`.
  ///   - sender: The object that observers may filter by.
  ///   - fileID: The file that a trace or a diagnostic shows.
  ///   - line: The line that a trace or a diagnostic shows.
  public func post<Payload>(
    _ topic: NotifyTopic<Payload>,
    _ payload: Payload,
    from sender: AnyObject? = nil,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) {
    let poster: SourceLocation = .init(fileID, line)
    @inline(__always)
    func post(in dispatcher: Dispatcher) {
      dispatcher.post(topic, payload, from: sender, at: poster)
    }
    // Not `withDispatcher`: looking up the default center's here would make every post save registers.
    if ifSome(ownDispatcher, keptBy: self, post) == nil {
      postToDefaultCenter(topic, payload, from: sender, at: poster)
    }
  }

  /// Posts to the observers of a topic that has no payload.
  public func post(
    _ topic: NotifyTopic<Void>,
    from sender: AnyObject? = nil,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) {
    post(topic, (), from: sender, fileID: fileID, line: line)
  }

  @inline(never)
  private func postToDefaultCenter<Payload>(
    _ topic: NotifyTopic<Payload>,
    _ payload: Payload,
    from sender: AnyObject?,
    at poster: SourceLocation
  ) {
    Self.defaultDispatcher.post(topic, payload, from: sender, at: poster)
  }
}
