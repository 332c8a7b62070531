import Foundation

extension NotifyCenter {
  /// Adds a block observer, as `NotificationCenter`'s method of this name does.
  ///
  /// A bridging center adds it to the bridged center, where it stays until either center removes it.
  /// It also hears this center's typed posts.
  ///
  /// - Parameters:
  ///   - name: The name to hear, or nil for every name.
  ///   - object: The sender to hear, or nil for any. A class instance is held weakly and matches
  ///     by identity; a type or a `Hashable` value matches by equality.
  ///   - queue: Where the block runs while the post waits for it, or nil for the posting thread.
  ///   - fileID: The file that ``summary`` shows.
  ///   - line: The line that ``summary`` shows.
  ///   - block: What to call with each notification.
  /// - Returns: An object to pass to ``removeObserver(_:)-(Any)``. It need not be kept.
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
    let destination: Destination = queue.map { Destination(.awaitedQueue($0)) } ?? .postingThread
    let options: ObserverOptions = .init(dispatcher.blockRole, object: object, fileID, line)
    let entry: ObserverToken = add(
      Handler(on: destination) { block($0.notification) },
      to: NotifyTopic<PostedNotification>(name),
      options
    )
    // One that is not active was refused, with a diagnostic.
    guard let bridge = dispatcher.bridge, entry.isActive else { return UnbridgedToken(entry) }

    let bridged: BridgedBlock = .init(
      name: name,
      filter: .matching(options.sender),
      at: options.location,
      block
    ) {
      entry.cancel()
    }
    let token: any NSObjectProtocol = bridged.add(to: bridge, object: object, queue: queue)
    FoundationTokens.shared.record(token, of: bridged, in: bridge.foundation)
    return token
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
    @_inheritActorContext handler:
      @escaping @isolated(any) @Sendable (Owner, Notification) throws -> Void
  ) -> ObserverToken {
    add(
      Handler(owner: owner, notifications: handler),
      to: NotifyTopic<PostedNotification>(name),
      .init(.foundationHandler, object: object, fileID, line)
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
    handler: @escaping @Sendable (isolated Owner, Notification) throws -> Void
  ) -> ObserverToken {
    add(
      Handler(actor: owner) { try handler($0, $1.notification) },
      to: NotifyTopic<PostedNotification>(name),
      .init(.foundationHandler, object: object, fileID, line)
    )
  }

  /// Posts a notification. A bridging center posts it in the bridged center, and hears it there.
  public func post(
    name: Notification.Name,
    object: Any?,
    userInfo: [AnyHashable: Any]? = nil,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) {
    let poster: SourceLocation = .init(fileID, line)
    withDispatcher { dispatcher in
      // The very method that the caller used before, which a subclass may override.
      let isPosted: Bool = dispatcher.postInFoundationAlone(name, at: poster) {
        $0.post(name: name, object: object, userInfo: userInfo)
      }
      guard !isPosted else { return }
      dispatcher.postNotification(
        Notification(name: name, object: object, userInfo: userInfo),
        at: poster
      )
    }
  }

  /// Posts a notification. A bridging center posts it in the bridged center, and hears it there.
  public func post(_ notification: Notification, fileID: StaticString = #fileID, line: UInt = #line)
  {
    let poster: SourceLocation = .init(fileID, line)
    withDispatcher { dispatcher in
      if dispatcher.postInFoundationAlone(notification.name, at: poster, { $0.post(notification) })
      {
        return
      }
      dispatcher.postNotification(notification, at: poster)
    }
  }
}

extension Dispatcher {
  /// What a block is to this center's registry.
  var blockRole: ObserverOptions.Role { bridge == nil ? .foundationHandler : .bridgedEntry }
}

extension ObserverOptions {
  init(_ role: Role, object: Any?, _ fileID: StaticString, _ line: UInt) {
    self.init(role: role, sender: Sender(object), location: SourceLocation(fileID, line))
  }
}
