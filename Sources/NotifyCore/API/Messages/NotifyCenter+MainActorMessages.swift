extension NotifyCenter {
  /// Posts a message from no subject. Its observers run before this returns, in the order they were added.
  @MainActor
  public func post<Message: MainActorMessage>(
    _ message: Message,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) {
    withDispatcher { $0.post(message, subject: nil, at: SourceLocation(fileID, line)) }
  }

  /// Posts a message from `subject`. Its observers run before this returns, in the order they were added.
  @MainActor
  public func post<Message: MainActorMessage>(
    _ message: Message,
    subject: Message.Subject,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) where Message.Subject: AnyObject {
    withDispatcher { $0.post(message, subject: subject, at: SourceLocation(fileID, line)) }
  }

  /// Calls `observer` with each message of a type, for as long as the returned token lives.
  ///
  /// With a `subject`, it hears only that object's messages, and ends when that is deallocated.
  public func addObserver<Message: MainActorMessage>(
    of subject: Message.Subject? = nil,
    for messageType: Message.Type,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    using observer: @escaping @MainActor (Message) -> Void
  ) -> ObservationToken where Message.Subject: AnyObject {
    add(observer, .init(.handler, subject, .normal, fileID, line))
  }

  /// Calls `observer` with each message from `subject`, for as long as that and the returned token live.
  public func addObserver<Identifier: MessageIdentifier, Message: MainActorMessage>(
    of subject: Message.Subject,
    for identifier: Identifier,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    using observer: @escaping @MainActor (Message) -> Void
  ) -> ObservationToken where Identifier.MessageType == Message, Message.Subject: AnyObject {
    add(observer, .init(.handler, subject, .normal, fileID, line))
  }

  /// Calls `observer` with each message from any subject or none, for as long as the returned token lives.
  public func addObserver<Identifier: MessageIdentifier, Message: MainActorMessage>(
    of subject: Message.Subject.Type,
    for identifier: Identifier,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    using observer: @escaping @MainActor (Message) -> Void
  ) -> ObservationToken where Identifier.MessageType == Message {
    add(observer, .init(.handler, nil, .normal, fileID, line))
  }

  private func add<Message: MainActorMessage>(
    _ observer: @escaping @MainActor (Message) -> Void,
    _ options: ObserverOptions
  ) -> ObserverToken {
    let name: MessageName = .init(of: Message.self)
    guard name.isOwn else {
      let topic: MainActorTopic<Message> = .init(carriedBy: NotifyTopic(key: name.key))
      return add(Handler({ @MainActor in observer($0.value) }), to: topic, options)
    }
    // A notification may come from any thread, and `makeMessage` needs the main actor.
    let handler: Handler<NotifyEvent> = .init { @MainActor in
      observer(try $0.message { Message.makeMessage($0) })
    }
    return add(handler, to: NotifyTopic(key: name.key), options)
  }
}
