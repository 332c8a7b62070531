import Foundation

extension NotifyCenter {
  /// Adds a block observer, as `NotificationCenter`'s method of this name does.
  ///
  /// - Parameters:
  ///   - name: The name to hear, or nil for every name.
  ///   - object: The sender to hear, or nil for any. A class instance is held weakly and matches
  ///     by identity; a `Hashable` value matches by equality.
  ///   - queue: Where the block runs while the post waits for it, or nil for the posting thread.
  ///   - fileID: The file that ``summary`` shows.
  ///   - line: The line that ``summary`` shows.
  ///   - block: What to call with each notification.
  /// - Returns: An object to pass to ``removeObserver(_:)``. It need not be kept.
  @discardableResult
  public func addObserver(
    forName name: Notification.Name?,
    object: Any?,
    queue: OperationQueue?,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    using block: @escaping @Sendable (Notification) -> Void
  ) -> any NSObjectProtocol {
    let handler: Handler<Notification> = .init(
      at: queue.map(Place.awaitedQueue) ?? .postingThread,
      block
    )
    return FoundationToken(add(handler, name: name, object: object, fileID: fileID, line: line))
  }

  /// Adds an observer that lasts as long as `owner`, in place of Foundation's selector form.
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
    add(Handler(owner: owner, handler), name: name, object: object, fileID: fileID, line: line)
      ?? ObserverToken()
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
    add(Handler(actor: owner, handler), name: name, object: object, fileID: fileID, line: line)
      ?? ObserverToken()
  }

  /// Posts to this center's observers, then to those of the bridged Foundation center, if any.
  public func post(name: Notification.Name, object: Any?, userInfo: [AnyHashable: Any]? = nil) {
    post(Notification(name: name, object: object, userInfo: userInfo))
  }

  /// Posts to this center's observers, then to those of the bridged Foundation center, if any.
  public func post(_ notification: Notification) {
    let key: TopicKey = .init(name: notification.name.rawValue)
    asPost(to: key) { thread in
      deliver(notification, as: key, on: thread)
      bridge?.send(notification, on: thread)
    }
  }

  /// Ends what `observer` added with `addObserver` for this name and this object.
  ///
  /// Nil matches any. With both nil, this is ``removeObserver(_:)``.
  public func removeObserver(_ observer: Any, name: Notification.Name?, object: Any?) {
    guard name != nil || Sender(object).isSome else { return removeObserver(observer) }
    let key: TopicKey? = name.map { TopicKey(name: $0.rawValue) }
    removeObservations(of: observer, role: .foundationHandler, topic: key, sender: object)
  }

  /// Delivers a Foundation-style post to this center's observers alone.
  func deliver(_ notification: Notification, as key: TopicKey, on thread: CurrentThread) {
    let sender: Sender = .init(notification.object)
    let event: NotifyEvent = .init(key, notification: notification, sender: sender)
    deliver(event, to: key, PostOptions(senderKey: sender.key, mayBeForwarded: false), on: thread)
  }

  private func add(
    _ handler: Handler<Notification>,
    name: Notification.Name?,
    object: Any?,
    fileID: StaticString,
    line: UInt
  ) -> ObserverToken? {
    let topic: NotifyTopic<NotifyEvent> = name.map { .named($0) } ?? .all
    let events: Handler<NotifyEvent> = handler.taking { $0.notification }
    let options: Registration.Options = .init(.foundationHandler, fileID: fileID, line: line)
    switch Sender(object) {
    case .none:
      return add(events, to: topic, from: nil, once: false, options)
    case .object(let sender):
      return add(events, to: topic, from: sender, once: false, options)
    case .opaque(let type):
      report(
        .invalidArgument,
        topic.key,
        "No post can match an object of type \(type). Pass a class instance, a Hashable value or nil."
      )
      return nil
    case .value(let value):
      return addRouted(events, to: topic, filter: SenderFilter(value: value), once: false, options)
    }
  }
}
