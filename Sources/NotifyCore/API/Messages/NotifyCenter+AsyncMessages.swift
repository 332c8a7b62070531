extension NotifyCenter {
  /// Posts a message from no subject. Its observers run later, and each gets one message at a time, in order.
  public func post<Message: AsyncMessage>(
    _ message: Message,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) {
    withDispatcher { $0.post(message, subject: nil, at: SourceLocation(fileID, line)) }
  }

  /// Posts a message from `subject`. Its observers run later, and each gets one message at a time, in order.
  public func post<Message: AsyncMessage>(
    _ message: Message,
    subject: Message.Subject,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) where Message.Subject: AnyObject {
    withDispatcher { $0.post(message, subject: subject, at: SourceLocation(fileID, line)) }
  }

  /// Awaits `observer` for each message of a type, for as long as the returned token lives.
  ///
  /// With a `subject`, it hears only that object's messages, and ends when that is deallocated.
  public func addObserver<Message: AsyncMessage>(
    of subject: Message.Subject? = nil,
    for messageType: Message.Type,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    using observer: @escaping @isolated(any) @Sendable (Message) async -> Void
  ) -> ObservationToken where Message.Subject: AnyObject {
    add(observer, .init(.handler, subject, .normal, fileID, line))
  }

  /// Awaits `observer` for each message from `subject`, for as long as that and the returned token live.
  public func addObserver<Identifier: MessageIdentifier, Message: AsyncMessage>(
    of subject: Message.Subject,
    for identifier: Identifier,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    using observer: @escaping @isolated(any) @Sendable (Message) async -> Void
  ) -> ObservationToken where Identifier.MessageType == Message, Message.Subject: AnyObject {
    add(observer, .init(.handler, subject, .normal, fileID, line))
  }

  /// Awaits `observer` for each message from any subject or none, for as long as the returned token lives.
  public func addObserver<Identifier: MessageIdentifier, Message: AsyncMessage>(
    of subject: Message.Subject.Type,
    for identifier: Identifier,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    using observer: @escaping @isolated(any) @Sendable (Message) async -> Void
  ) -> ObservationToken where Identifier.MessageType == Message {
    add(observer, .init(.handler, nil, .normal, fileID, line))
  }

  private func add<Message: AsyncMessage>(
    _ observer: @escaping @isolated(any) @Sendable (Message) async -> Void,
    _ options: ObserverOptions
  ) -> ObserverToken {
    add(
      Handler(awaiting: observer),
      to: NotifyTopic(key: MessageName(of: Message.self).key),
      options
    )
  }
}
