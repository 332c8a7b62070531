// These are disfavored, so that a wrong payload for a `NotifyTopic` is told its two types.

extension NotifyCenter {
  /// Posts a payload that stays on the main actor. Its observers run before this returns, unless they
  /// must queue behind calls that their owner has waiting.
  @_disfavoredOverload
  @MainActor
  public func post<Payload>(
    _ topic: MainActorTopic<Payload>,
    _ payload: Payload,
    from sender: AnyObject? = nil,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) {
    withDispatcher { $0.post(topic, payload, from: sender, at: SourceLocation(fileID, line)) }
  }

  /// Posts to the observers of a main-actor topic that has no payload.
  @_disfavoredOverload
  @MainActor
  public func post(
    _ topic: MainActorTopic<Void>,
    from sender: AnyObject? = nil,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) {
    post(topic, (), from: sender, fileID: fileID, line: line)
  }

  /// Posts a payload that stays on the main actor, and waits for this post's calls and tasks.
  @_disfavoredOverload
  @discardableResult
  @MainActor
  public func postAndWait<Payload>(
    _ topic: MainActorTopic<Payload>,
    _ payload: Payload,
    from sender: AnyObject? = nil,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) async throws -> PostReport {
    try await wait(nil) {
      dispatcher.post(topic, payload, from: sender, at: SourceLocation(fileID, line), receipt: $0)
    }
  }

  /// Posts to a main-actor topic that has no payload, and waits for this post's calls and tasks.
  @_disfavoredOverload
  @discardableResult
  @MainActor
  public func postAndWait(
    _ topic: MainActorTopic<Void>,
    from sender: AnyObject? = nil,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) async throws -> PostReport {
    try await postAndWait(topic, (), from: sender, fileID: fileID, line: line)
  }

  /// Posts a payload that stays on the main actor, and waits for its calls and tasks, or until the time is up.
  @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
  @_disfavoredOverload
  @discardableResult
  @MainActor
  public func postAndWait<Payload>(
    _ topic: MainActorTopic<Payload>,
    _ payload: Payload,
    from sender: AnyObject? = nil,
    timeout: Duration?,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) async throws -> PostReport {
    try await wait(timeout.map { TimeLimit($0, topicName: topic.name, waitingFor: .delivery) }) {
      dispatcher.post(topic, payload, from: sender, at: SourceLocation(fileID, line), receipt: $0)
    }
  }

  /// Posts to a main-actor topic that has no payload, and waits for its calls and tasks, or until the time is up.
  @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
  @_disfavoredOverload
  @discardableResult
  @MainActor
  public func postAndWait(
    _ topic: MainActorTopic<Void>,
    from sender: AnyObject? = nil,
    timeout: Duration?,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) async throws -> PostReport {
    try await postAndWait(topic, (), from: sender, timeout: timeout, fileID: fileID, line: line)
  }
}
