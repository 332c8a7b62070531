// The methods for messages without `fileID:` and `line:`, for an app's own protocol. They are disfavored, so that
// an ordinary call keeps its line.

extension NotifyCenter {
  /// Posts a main-actor message, with Foundation's exact signature.
  @_disfavoredOverload
  @MainActor
  public func post<Message: MainActorMessage>(_ message: Message) {
    post(message, fileID: "", line: 0)
  }

  /// Posts a main-actor message from a subject, with Foundation's exact signature.
  @_disfavoredOverload
  @MainActor
  public func post<Message: MainActorMessage>(_ message: Message, subject: Message.Subject)
  where Message.Subject: AnyObject { post(message, subject: subject, fileID: "", line: 0) }

  /// Observes a main-actor message by its type, with Foundation's exact signature.
  @_disfavoredOverload
  public func addObserver<Message: MainActorMessage>(
    of subject: Message.Subject?,
    for messageType: Message.Type,
    using observer: @escaping @MainActor (Message) -> Void
  ) -> ObservationToken where Message.Subject: AnyObject {
    addObserver(of: subject, for: messageType, fileID: "", line: 0, using: observer)
  }

  /// Observes a main-actor message from one subject, with Foundation's exact signature.
  @_disfavoredOverload
  public func addObserver<Identifier: MessageIdentifier, Message: MainActorMessage>(
    of subject: Message.Subject,
    for identifier: Identifier,
    using observer: @escaping @MainActor (Message) -> Void
  ) -> ObservationToken where Identifier.MessageType == Message, Message.Subject: AnyObject {
    addObserver(of: subject, for: identifier, fileID: "", line: 0, using: observer)
  }

  /// Observes a main-actor message from any subject, with Foundation's exact signature.
  @_disfavoredOverload
  public func addObserver<Identifier: MessageIdentifier, Message: MainActorMessage>(
    of subject: Message.Subject.Type,
    for identifier: Identifier,
    using observer: @escaping @MainActor (Message) -> Void
  ) -> ObservationToken where Identifier.MessageType == Message {
    addObserver(of: subject, for: identifier, fileID: "", line: 0, using: observer)
  }

  /// Posts an async message, with Foundation's exact signature.
  @_disfavoredOverload
  public func post<Message: AsyncMessage>(_ message: Message) { post(message, fileID: "", line: 0) }

  /// Posts an async message from a subject, with Foundation's exact signature.
  @_disfavoredOverload
  public func post<Message: AsyncMessage>(_ message: Message, subject: Message.Subject)
  where Message.Subject: AnyObject { post(message, subject: subject, fileID: "", line: 0) }

  /// Observes an async message by its type, with Foundation's exact signature.
  @_disfavoredOverload
  public func addObserver<Message: AsyncMessage>(
    of subject: Message.Subject?,
    for messageType: Message.Type,
    using observer: @escaping @Sendable (Message) async -> Void
  ) -> ObservationToken where Message.Subject: AnyObject {
    addObserver(of: subject, for: messageType, fileID: "", line: 0, using: observer)
  }

  /// Observes an async message from one subject, with Foundation's exact signature.
  @_disfavoredOverload
  public func addObserver<Identifier: MessageIdentifier, Message: AsyncMessage>(
    of subject: Message.Subject,
    for identifier: Identifier,
    using observer: @escaping @Sendable (Message) async -> Void
  ) -> ObservationToken where Identifier.MessageType == Message, Message.Subject: AnyObject {
    addObserver(of: subject, for: identifier, fileID: "", line: 0, using: observer)
  }

  /// Observes an async message from any subject, with Foundation's exact signature.
  @_disfavoredOverload
  public func addObserver<Identifier: MessageIdentifier, Message: AsyncMessage>(
    of subject: Message.Subject.Type,
    for identifier: Identifier,
    using observer: @escaping @Sendable (Message) async -> Void
  ) -> ObservationToken where Identifier.MessageType == Message {
    addObserver(of: subject, for: identifier, fileID: "", line: 0, using: observer)
  }

  /// Ends a token's observation, with Foundation's exact signature.
  @_disfavoredOverload
  public func removeObserver(_ token: ObservationToken) { removeObserver(token as Any) }
}
