extension NotifyCenter {
  /// Records the posts to `topic` for as long as the result lives. It is meant for tests.
  ///
  /// ```swift
  /// let logins = center.record(.didLogin)
  /// session.logIn()
  /// #expect(logins.values.count == 1)
  /// ```
  public func record<Payload>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) -> Recording<Payload> {
    let recorded: PayloadBuffer<Payload> = .init(topic.buffering)
    let options: ObserverOptions = .init(.handler, sender, .normal, fileID, line)
    let token: ObserverToken = dispatcher.listen(to: topic, options) {
      recorded.append($0) == nil ? .overflowed : .kept()
    }
    return Recording(recorded, token: token)
  }

  /// The payloads that were posted to a topic. It is filled on the posting thread.
  public final class Recording<Payload: Sendable>: Sendable {
    private let recorded: PayloadBuffer<Payload>
    private let token: ObserverToken

    fileprivate init(_ recorded: PayloadBuffer<Payload>, token: ObserverToken) {
      self.recorded = recorded
      self.token = token
    }

    /// The payloads so far, oldest first. With `latest` or `buffered`, only the newest are kept.
    public var values: [Payload] { recorded.payloads }
  }
}
