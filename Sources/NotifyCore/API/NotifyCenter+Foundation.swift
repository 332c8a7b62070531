import Foundation

extension NotifyCenter {
  /// Adds a block observer, as `NotificationCenter`'s method of this name does.
  ///
  /// - Parameters:
  ///   - name: The name to hear, or nil for every name.
  ///   - object: The sender to hear, or nil for any. A class instance is held weakly and matches
  ///     by identity; a type or a `Hashable` value matches by equality.
  ///   - queue: Where the block runs while the post waits for it, or nil for the posting thread.
  ///   - fileID: The file that ``summary`` shows.
  ///   - line: The line that ``summary`` shows.
  ///   - block: What to call with each notification.
  /// - Returns: An object to pass to ``removeObserver(_:)``. It need not be kept.
  @discardableResult
  @preconcurrency
  public func addObserver(
    forName name: Notification.Name?,
    object: Any?,
    queue: OperationQueue?,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    using block: @escaping @Sendable (Notification) -> Void
  ) -> any NSObjectProtocol {
    let handler: Handler<Notification> = .init(
      on: queue.map { Destination(.awaitedQueue($0)) } ?? .postingThread,
      block
    )
    return FoundationToken(
      addFoundationStyle(handler, name: name, object: object, fileID: fileID, line: line)
    )
  }

  /// Adds an observer that lasts as long as `owner`, with a closure in place of a selector.
  ///
  /// The handler has the isolation of the place where it is written, and the post doesn't wait for
  /// it there. A nil `name` or `object` matches any.
  @_disfavoredOverload
  @discardableResult
  public func addObserver<Owner: AnyObject & Sendable>(
    _ owner: Owner,
    name: Notification.Name?,
    object: Any?,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    @_inheritActorContext handler: @escaping @isolated(any) @Sendable (Owner, Notification) -> Void
  ) -> ObserverToken {
    addFoundationStyle(
      Handler(owner: owner, handler),
      name: name,
      object: object,
      fileID: fileID,
      line: line
    )
  }

  /// Adds an observer that runs on the actor `owner`, and lasts as long as it.
  @discardableResult
  public func addObserver<Owner: Actor>(
    _ owner: Owner,
    name: Notification.Name?,
    object: Any?,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    handler: @escaping @Sendable (isolated Owner, Notification) -> Void
  ) -> ObserverToken {
    addFoundationStyle(
      Handler(actor: owner, handler),
      name: name,
      object: object,
      fileID: fileID,
      line: line
    )
  }

  /// Posts to this center's observers, then to those of the bridged Foundation center, if any.
  public func post(name: Notification.Name, object: Any?, userInfo: [AnyHashable: Any]? = nil) {
    post(Notification(name: name, object: object, userInfo: userInfo))
  }

  /// Posts to this center's observers, then to those of the bridged Foundation center, if any.
  public func post(_ notification: Notification) {
    dispatcher.postNotification(notification)
  }

  /// Ends what `observer` added with `addObserver` for this name and this object.
  ///
  /// Nil matches any. With both nil, this is ``removeObserver(_:)``.
  public func removeObserver(_ observer: Any, name: Notification.Name?, object: Any?) {
    guard name != nil || Sender(object).isSome else { return removeObserver(observer) }
    let key: TopicKey? = name.map { TopicKey(name: $0.rawValue) }
    removeRegistrations(of: observer, role: .foundationHandler, topic: key, sender: object)
  }

  func addFoundationStyle(
    _ handler: Handler<Notification>,
    name: Notification.Name?,
    object: Any?,
    fileID: StaticString,
    line: UInt
  ) -> ObserverToken {
    dispatcher.observe(
      name.map { .named($0) } ?? .all,
      from: Sender(object),
      once: false,
      handler.callee.taking { (event: NotifyEvent) in event.notification },
      .init(role: .foundationHandler, location: SourceLocation(fileID, line))
    )
  }
}
