import Foundation

/// A typed, ordered, in-process notification center whose posts take no lock.
///
/// ```swift
/// let center = NotifyCenter()
/// let token = center.observe(.didLogin) { user in print("Hello, \(user.name)") }
/// center.post(.didLogin, user)
/// ```
///
/// Observers are called by priority, then in the order they were added. Every synchronous method
/// may be called from any thread, from a handler and from a `deinit`. Releasing a center ends its
/// observations and finishes its streams, once the calls that are still waiting have run.
public final class NotifyCenter: Sendable {
  /// The shared center. It bridges `NotificationCenter.default`, and so hears system notifications.
  public static let `default`: NotifyCenter = NotifyCenter(bridging: .default)

  let registry: Registry = .init()
  let threads: ThreadFinder = .init()
  let stickyValues: StickyValues = .init()
  let mainLane: CallLane = .init()
  let bridge: FoundationBridge?
  let reportsToDefaultCenter: Bool
  private let storedDefaultDestination: Locked<Destination> = .init(.postingThread)

  /// Creates a center of its own, which has nothing to do with Foundation's.
  public convenience init() { self.init(bridge: nil, reportsToDefaultCenter: false) }

  /// Creates a center that also hears what is posted to `foundationCenter`.
  ///
  /// Each name is heard while it has an observer here. In the other direction go posts made with
  /// ``post(name:object:userInfo:)``, and those of a topic passed to ``forward(_:fileID:line:)``.
  public convenience init(bridging foundationCenter: NotificationCenter) {
    self.init(bridge: FoundationBridge(foundationCenter), reportsToDefaultCenter: false)
  }

  private init(bridge: FoundationBridge?, reportsToDefaultCenter: Bool) {
    self.bridge = bridge
    self.reportsToDefaultCenter = reportsToDefaultCenter
  }

  deinit { registry.withLedger { [registry] in $0.removeAll(in: registry, aftermath: &$1) } }

  /// A center that its user never sees, so that its diagnostics go to the default center.
  package static func hidden() -> NotifyCenter {
    NotifyCenter(bridge: nil, reportsToDefaultCenter: true)
  }

  /// The storage of PubSub's `pubSubDestination`.
  package var defaultDestination: Destination {
    get { storedDefaultDestination.withLock { $0 } }
    set {
      // The old queue is released after unlocking.
      var destination: Destination = newValue
      storedDefaultDestination.withLock { swap(&$0, &destination) }
    }
  }
}
