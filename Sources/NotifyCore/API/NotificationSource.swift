import Foundation

/// What a publisher or a sequence of notifications stands for: a name's posts, from one object or any.
///
/// Each listener is a block, in the bridged center if there is one. Unchecked: `dispatcher` is
/// written once, in `init`.
final class NotificationSource: @unchecked Sendable {
  /// A listener's closure, with an action for when its holder lets go.
  private final class Receiver: Sendable {
    let receive: @Sendable (Notification) -> Void
    private let onRelease: @Sendable () -> Void

    init(
      _ receive: @escaping @Sendable (Notification) -> Void,
      onRelease: @escaping @Sendable () -> Void = {}
    ) {
      (self.receive, self.onRelease) = (receive, onRelease)
    }

    deinit { onRelease() }
  }

  let name: Notification.Name
  /// Nil for any object.
  let senderID: ObjectIdentifier?
  /// Nil also if the object was refused.
  private let filter: SenderFilter?
  let location: SourceLocation
  private let bridge: FoundationBridge?
  private(set) weak var dispatcher: Dispatcher?

  init(
    _ name: Notification.Name,
    object: AnyObject?,
    in dispatcher: Dispatcher,
    at location: SourceLocation
  ) {
    (self.name, self.location, bridge) = (name, location, dispatcher.bridge)
    self.dispatcher = dispatcher
    senderID = object.map(ObjectIdentifier.init)
    filter =
      dispatcher.canHoldWeakly(object, as: "a sender", TopicKey(name: name.rawValue), location)
      ? .matching(Sender(object: object)) : nil
  }

  var sender: AnyObject? { filter?.object }

  func subscribe(
    _ subscriber: @escaping (Notification) -> Int
  ) -> DemandSubscription<PostedNotification> {
    // As Foundation's publisher does, a post waits for another thread's call, and then makes its own.
    let lock: NSRecursiveLock = .init()
    return DemandSubscription(startsAtFirstDemand: false, keeping: 0) { deliver in
      deliver()
    } start: { [self] offer in
      listen { notification in
        // What is not demanded goes at once, and the poster still holds its contents.
        lock.withLock { _ = offer(PostedNotification(notification: notification)) }
      }
    } subscriber: {
      subscriber($0.notification)
    }
  }

  /// Adds a block, and returns what removes it. Keep that, and call it in the end.
  ///
  /// `onEnd` runs if nothing more can come: the sender is gone, or a center with no bridge is.
  func listen(
    _ receive: @escaping @Sendable (Notification) -> Void,
    onEnd: (@Sendable () -> Void)? = nil
  ) -> @Sendable () -> Void {
    let sender: AnyObject? = sender
    // A sender that is gone will post nothing. It must not turn into "any sender".
    guard sender != nil || senderID == nil else {
      onEnd?()
      return {}
    }
    defer { withExtendedLifetime(sender) {} }
    let receiver: Receiver = .init(receive) { [filter, isBridged = bridge != nil] in
      if !isBridged || filter?.isGone == true { onEnd?() }
    }
    let entry: ObserverToken? = dispatcher.map { dispatcher in
      dispatcher.add(
        Handler(on: .postingThread) { receiver.receive($0.notification) },
        to: NotifyTopic<PostedNotification>(name),
        .init(
          role: dispatcher.blockRole,
          sender: Sender(object: sender),
          awaitsEnd: onEnd != nil,
          location: location
        )
      )
    }
    guard let bridge else { return { entry?.cancel() } }
    return listen(in: bridge, with: Receiver(receive), from: sender) { entry?.cancel() }
  }

  /// The result keeps `receiver`, and the block doesn't, since Foundation lets go of that late.
  private func listen(
    in bridge: FoundationBridge,
    with receiver: Receiver,
    from sender: AnyObject?,
    endEntry: @escaping @Sendable () -> Void
  ) -> @Sendable () -> Void {
    let block: BridgedBlock = .init(
      name: name,
      filter: filter,
      at: location,
      { [weak receiver] in receiver?.receive($0) },
      endEntry: endEntry
    )
    let token: Locked<any NSObjectProtocol> = .init(
      block.add(to: bridge, object: sender, queue: nil)
    )
    return {
      guard withExtendedLifetime(receiver, block.end) else { return }
      bridge.removeSoon { token.withLock { bridge.foundation.removeObserver($0) } }
    }
  }
}
