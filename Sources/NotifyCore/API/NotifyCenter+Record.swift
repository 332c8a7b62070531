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
    return Recording(token: token) { recorded.payloads }
  }

  /// Records the posts to a main-actor topic for as long as the result lives. It is meant for tests.
  @_disfavoredOverload
  @MainActor
  public func record<Payload>(
    _ topic: MainActorTopic<Payload>,
    from sender: AnyObject? = nil,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) -> Recording<Payload> {
    // As the owner, the buffer waits behind no other observer's calls, and is freed on the main actor.
    let recorded: PayloadBuffer<MainActorPayload<Payload>> = .init(topic.topic.buffering)
    let token: ObserverToken = add(
      Handler(owner: recorded, { @MainActor in _ = $0.append($1) }),
      to: MainActorTopic(carriedBy: topic.topic.withOwnBuffer),
      ObserverOptions(.handler, sender, .normal, fileID, line)
    )
    return Recording(token: token) { recorded.payloads.map(\.value) }
  }

  /// The payloads that were posted to a topic. It is filled on the posting thread.
  public final class Recording<Payload> {
    private let token: ObserverToken
    private let read: () -> [Payload]

    fileprivate init(token: ObserverToken, read: @escaping () -> [Payload]) {
      (self.token, self.read) = (token, read)
    }

    deinit { token.cancel() }

    /// The payloads so far, oldest first. With `latest` or `buffered`, only the newest are kept.
    public var values: [Payload] { read() }
  }
}

// Unchecked: `read` takes a lock.
extension NotifyCenter.Recording: @unchecked Sendable where Payload: Sendable {}
