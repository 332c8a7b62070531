import Foundation

/// Takes the posts that a bridge hears.
protocol BridgeReceiver: AnyObject, Sendable {
  func receiveBridged(_ notification: Notification, as key: TopicKey)
}

/// A center's link to a Foundation center.
///
/// Unchecked: `receiver` is set once, before the first relay is made.
final class FoundationBridge: @unchecked Sendable {
  /// A post that a thread is making in Foundation, and that the center delivers in its own way.
  private final class OwnPost {
    let bridge: FoundationBridge
    let marked: MarkedNotification
    /// Nil once it has run.
    var deliver: (() -> Void)?

    init(_ notification: Notification, in bridge: FoundationBridge, deliver: @escaping () -> Void) {
      (self.bridge, marked, self.deliver) = (bridge, .init(marking: notification), deliver)
    }
  }

  /// The innermost, since Foundation goes on with a post only when those nested in it are over.
  private static let ownPost: ThreadLocal<OwnPost> = .init()

  let foundation: NotificationCenter
  /// A distributed center compares objects by value, and hands back a copy of each post, later.
  let isDistributed: Bool
  /// Held while a relay is added to Foundation, where a subclass may observe in turn.
  let relayLock: NSRecursiveLock = .init()
  /// Marks what is forwarded to a distributed center. It goes in `object`, where a sender can't
  /// travel anyway, since a sandboxed app may send no `userInfo`.
  private let origin: String = "NotifyCenter \(UInt64.random(in: 0 ... .max))"
  /// Weak, because Foundation frees a relay under its own lock, where no user code may run.
  private weak var receiver: (any BridgeReceiver)?
  private let removalQueue: DispatchQueue = .init(label: "swift-notify.bridge")
  private let isRemovalQueued: AtomicFlag = .init(false)
  private let pendingRemovals: Inbox<Box<@Sendable () -> Void>> = .init()

  init(_ foundation: NotificationCenter, isDistributed: Bool) {
    (self.foundation, self.isDistributed) = (foundation, isDistributed)
  }

  func connect(to receiver: any BridgeReceiver) { self.receiver = receiver }

  /// Posts to Foundation, and calls `deliver` once: in place of the name's relay, or else afterwards.
  func post(_ notification: Notification, deliver: @escaping () -> Void) {
    let post: OwnPost = .init(notification, in: self, deliver: deliver)
    Self.ownPost.withValue(post) { post.marked.post(to: foundation) }
    post.deliver.take()?()
  }

  /// Posts to Foundation what the center's own observers have had already.
  func forward(_ notification: Notification) {
    guard isDistributed else { return post(notification) {} }
    foundation.post(
      Notification(name: notification.name, object: origin, userInfo: notification.userInfo)
    )
  }

  /// Passes what a relay has heard to the center.
  func relay(_ heard: MarkedNotification, as key: TopicKey) {
    if isDistributed, heard.notification.object as? String == origin { return }
    if let post = Self.ownPost.value, post.bridge === self,
      post.marked.isSame(as: heard, in: foundation),
      let deliver = post.deliver.take()
    {
      return deliver()
    }
    receiver?.receiveBridged(heard.notification, as: key)
  }

  /// Removes one of the package's own blocks, in the background. The caller may be a post, which
  /// must not wait for Foundation's lock, or a `deinit` that Foundation is running under that lock.
  func removeSoon(_ remove: @escaping @Sendable () -> Void) {
    _ = pendingRemovals.push(Box(remove))
    guard isRemovalQueued.set(true) else { return }
    removalQueue.async { [self] in
      isRemovalQueued.set(false)
      performPendingRemovals()
    }
  }

  /// Returns when the removals so far have been made.
  func waitForRemovals() { removalQueue.sync(execute: performPendingRemovals) }

  func performPendingRemovals() {
    pendingRemovals.takeAll().takeEach { $0.value() }
  }
}

extension NotificationCenter {
  var isDistributed: Bool {
    #if os(macOS) || targetEnvironment(macCatalyst)
      // By name, so that it needs no declaration in Catalyst's SDK.
      NSClassFromString("NSDistributedNotificationCenter").map { isKind(of: $0) } ?? false
    #else
      false
    #endif
  }
}
