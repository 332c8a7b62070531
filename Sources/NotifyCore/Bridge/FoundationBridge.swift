import Foundation

/// Takes the posts that a bridge hears.
protocol BridgeReceiver: AnyObject, Sendable {
  func receiveBridged(_ notification: Notification, as key: TopicKey)
}

/// A center's link to a Foundation center.
///
/// Unchecked: `receiver` is set once, before the first relay is made.
final class FoundationBridge: @unchecked Sendable {
  /// The notifications that a thread is handing to Foundation, innermost last.
  private final class Sends {
    var echoes: [ExpectedEcho] = []
  }

  /// The class is private and has changed its name, so it is learned from a token.
  private static let tokenClass: any Any.Type = {
    let center: NotificationCenter = .init()
    let token: any NSObjectProtocol = center.addObserver(forName: nil, object: nil, queue: nil) {
      _ in
    }
    center.removeObserver(token)
    return type(of: token as AnyObject)
  }()

  private static let sends: ThreadLocal<Sends> = .init()

  let foundation: NotificationCenter
  /// Weak, because Foundation frees a relay under its own lock, where no user code may run.
  private(set) weak var receiver: (any BridgeReceiver)?
  private let scheduler: Scheduler
  private let isRemovalQueued: AtomicFlag = .init(false)
  private let retired: Inbox<FoundationRelay> = .init()

  /// Nil if `foundation` hands a post back before its `post` returns.
  private let delayedEchoes: DelayedEchoes?

  init(_ foundation: NotificationCenter, scheduler: Scheduler, echoesLater: Bool) {
    self.scheduler = scheduler
    self.foundation = foundation
    delayedEchoes = echoesLater ? DelayedEchoes() : nil
  }

  convenience init(_ foundation: NotificationCenter, scheduler: Scheduler) {
    #if os(macOS)
      self.init(
        foundation,
        scheduler: scheduler,
        echoesLater: foundation is DistributedNotificationCenter
      )
    #else
      self.init(foundation, scheduler: scheduler, echoesLater: false)
    #endif
  }

  /// Whether `object` is what Foundation's block method returns.
  static func isFoundationToken(_ object: AnyObject) -> Bool { type(of: object) == tokenClass }

  func connect(to receiver: any BridgeReceiver) { self.receiver = receiver }

  /// Unregisters a silenced relay, in the background. The caller may be a post, which must not
  /// wait for Foundation's lock, or a `deinit` that Foundation is running under that lock.
  func retire(_ relay: FoundationRelay) {
    _ = retired.push(relay)
    guard isRemovalQueued.set(true) else { return }
    scheduler.inBackground { [self] in
      isRemovalQueued.set(false)
      unregisterRetired()
    }
  }

  func unregisterRetired() {
    for relay in retired.takeAll() { relay.unregister() }
  }

  /// Posts to Foundation what the center has delivered already, and so must not hear again.
  func send(_ notification: Notification) {
    if let delayedEchoes {
      delayedEchoes.expect(notification)
      return foundation.post(notification)
    }
    let sends: Sends = Self.sends.value(orMake: Sends.init)
    sends.echoes.append(ExpectedEcho(of: notification, through: self))
    foundation.post(notification)
    // Released after the array is whole again, since a `deinit` may post.
    let finished: ExpectedEcho = sends.echoes.removeLast()
    withExtendedLifetime(finished) {}
  }

  /// Whether `notification` is one that `send` posted. True once for each.
  func claimEcho(_ notification: Notification) -> Bool {
    delayedEchoes?.claim(notification) ?? Self.sends.value?.echoes.last { $0.bridge === self }?
      .claim(notification) ?? false
  }

  /// Notes that a relay for `name` was added too late to hear what has been sent.
  func stopExpectingEchoes(of name: Notification.Name) {
    delayedEchoes?.forget(name)
    for echo in expectedEchoes where echo.notification.name == name { echo.isPending = false }
  }

  private var expectedEchoes: [ExpectedEcho] {
    Self.sends.value?.echoes.filter { $0.bridge === self } ?? []
  }
}
