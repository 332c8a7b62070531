extension NotifyCenter {
  /// The messages of a type, as an asynchronous sequence. Each loop hears those that are posted while it runs.
  ///
  /// - Parameters:
  ///   - subject: Hear only this object's messages, and finish when it is deallocated.
  ///   - messageType: What to hear.
  ///   - limit: How many may be unread before one more drops the oldest. By default none is lost.
  ///   - fileID: The file that ``summary`` shows.
  ///   - line: The line that ``summary`` shows.
  /// - Returns: A sequence for any number of loops.
  public func messages<Message: AsyncMessage>(
    of subject: Message.Subject? = nil,
    for messageType: Message.Type,
    bufferSize limit: Int = .max,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) -> Messages<Message> where Message.Subject: AnyObject {
    Messages(self, subject, limit, fileID, line)
  }

  /// The messages from `subject`, as an asynchronous sequence that finishes when that is deallocated.
  public func messages<Identifier: MessageIdentifier, Message: AsyncMessage>(
    of subject: Message.Subject,
    for identifier: Identifier,
    bufferSize limit: Int = .max,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) -> Messages<Message> where Identifier.MessageType == Message, Message.Subject: AnyObject {
    Messages(self, subject, limit, fileID, line)
  }

  /// The messages from any subject or none, as an asynchronous sequence.
  public func messages<Identifier: MessageIdentifier, Message: AsyncMessage>(
    of subject: Message.Subject.Type,
    for identifier: Identifier,
    bufferSize limit: Int = .max,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) -> Messages<Message> where Identifier.MessageType == Message {
    Messages(self, nil, limit, fileID, line)
  }

  /// A sequence of messages. It stands for Foundation's `some AsyncSequence<Element, Never>`, which needs iOS 18.
  public struct Messages<Element: AsyncMessage>: AsyncSequence, Sendable {
    private let makeStream: @Sendable () -> AsyncStream<Element>?

    fileprivate init(
      _ center: NotifyCenter,
      _ subject: AnyObject?,
      _ limit: Int,
      _ fileID: StaticString,
      _ line: UInt
    ) {
      var topic: NotifyTopic<Element> = .init(key: MessageName(of: Element.self).key)
      if limit < .max { topic = topic.adding { $0.keepNewest(limit, for: "bufferSize:") } }
      let location: SourceLocation = .init(fileID, line)
      guard center.dispatcher.canHoldWeakly(subject, as: "a subject", topic.key, location) else {
        makeStream = { nil }
        return
      }
      let filter: SenderFilter? = .matching(Sender(object: subject))
      makeStream = { [topic] in
        let subject: AnyObject? = filter?.object
        // A subject that is gone will post nothing. It must not turn into "any subject".
        guard subject != nil || filter == nil else { return nil }
        return center.stream(topic, from: subject, fileID: fileID, line: line)
      }
    }

    /// Starts a loop, which listens from now until it is released or its task is cancelled.
    public func makeAsyncIterator() -> AsyncStream<Element>.Iterator {
      (makeStream() ?? AsyncStream { $0.finish() }).makeAsyncIterator()
    }
  }
}
