extension NotifyCenter {
  /// Waits for the next post to `topic` that satisfies `predicate`.
  ///
  /// ```swift
  /// let admin = try await center.next(.didLogin, timeout: .seconds(5)) { $0.isAdmin }
  /// ```
  ///
  /// It listens from before it first suspends. A sticky topic's last value counts as a post.
  ///
  /// - Parameters:
  ///   - topic: What to wait for.
  ///   - sender: Wait only for this object's posts.
  ///   - timeout: How long to wait, or nil for no limit. At zero or less, only a sticky value is in
  ///     time.
  ///   - fileID: The file that ``summary`` shows.
  ///   - line: The line that ``summary`` shows.
  ///   - predicate: Picks the post. It runs in the caller's context.
  /// - Returns: The first matching payload.
  /// - Throws: ``TimeoutError``, or `CancellationError` if the task is cancelled.
  @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
  public nonisolated(nonsending) func next<Payload>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil,
    timeout: Duration? = nil,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    where predicate: (Payload) -> Bool = { _ in true }
  ) async throws -> Payload {
    try await PostWait(
      for: topic,
      .init(.handler, sender, .normal, fileID, line),
      in: dispatcher,
      timeout.map { TimeLimit($0, topicName: topic.name, waitingFor: .post) }
    )
    .first(where: predicate)
  }

  /// Waits, with no time limit, for the next post to `topic` that satisfies `predicate`.
  public nonisolated(nonsending) func next<Payload>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    where predicate: (Payload) -> Bool = { _ in true }
  ) async throws -> Payload {
    try await PostWait(
      for: topic,
      .init(.handler, sender, .normal, fileID, line),
      in: dispatcher,
      nil
    ).first(
      where: predicate
    )
  }

  /// Listens for `topic`, runs `action`, and then waits for the first matching post.
  ///
  /// ```swift
  /// let receipt = try await center.next(.didPay, timeout: .seconds(5), after: { pay(order) })
  /// ```
  ///
  /// So a reply can't come too early. A sticky topic's last value is older, and doesn't count.
  /// The timeout counts from before `action`, and doesn't cancel it.
  ///
  /// - Throws: What `action` throws, ``TimeoutError``, or `CancellationError`.
  @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
  public nonisolated(nonsending) func next<Payload>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil,
    timeout: Duration?,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    after action: nonisolated(nonsending) () async throws -> Void,
    where predicate: (Payload) -> Bool = { _ in true }
  ) async throws -> Payload {
    let wait: PostWait<Payload> = try .init(
      for: topic,
      .init(awaitingReplyFrom: sender, fileID, line),
      in: dispatcher,
      timeout.map { TimeLimit($0, topicName: topic.name, waitingFor: .post) }
    )
    try await action()
    return try await wait.first(where: predicate)
  }

  /// Listens for `topic`, runs `action`, and then waits with no time limit for the first matching post.
  public nonisolated(nonsending) func next<Payload>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    after action: nonisolated(nonsending) () async throws -> Void,
    where predicate: (Payload) -> Bool = { _ in true }
  ) async throws -> Payload {
    let wait: PostWait<Payload> = try .init(
      for: topic,
      .init(awaitingReplyFrom: sender, fileID, line),
      in: dispatcher,
      nil
    )
    try await action()
    return try await wait.first(where: predicate)
  }
}

extension ObserverOptions {
  fileprivate init(awaitingReplyFrom sender: AnyObject?, _ fileID: StaticString, _ line: UInt) {
    self.init(.handler, sender, .normal, fileID, line)
    skipsReplay = true
  }
}
