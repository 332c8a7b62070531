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
/// observations and finishes its streams, once its queued calls have run. Those of a paused owner are dropped.
public final class NotifyCenter: Sendable {
  /// The shared center. It bridges `NotificationCenter.default`, and so hears system notifications.
  public static let `default`: NotifyCenter = .init(nil)

  static let defaultDispatcher: Dispatcher = {
    announcePackageCopy { NotifyCenter.reportSecondCopy() }
    return Dispatcher(bridging: .default)
  }()

  /// Nil in the default center. With constant contents, that is compiled to a static object, whose
  /// retains write nothing. Otherwise all posting threads would contend for its reference count.
  let ownDispatcher: Dispatcher?

  var dispatcher: Dispatcher { ownDispatcher ?? Self.defaultDispatcher }

  /// Creates a center of its own, which has nothing to do with Foundation's.
  public convenience init() { self.init(Dispatcher()) }

  /// Creates a center that also hears what is posted to `foundationCenter`.
  ///
  /// Foundation's methods act on `foundationCenter`: blocks and selectors are added there, and outlive
  /// this center. Typed posts go there if their topic has `encoding:`, or was passed to
  /// ``forward(_:fileID:line:)``.
  public convenience init(bridging foundationCenter: NotificationCenter) {
    self.init(Dispatcher(bridging: foundationCenter))
  }

  init(_ dispatcher: Dispatcher?) { ownDispatcher = dispatcher }

  /// Unlike `dispatcher`, it retains nothing.
  @inline(__always)
  func withDispatcher<Result>(_ body: (Dispatcher) -> Result) -> Result {
    ifSome(ownDispatcher, keptBy: self, body) ?? body(Self.defaultDispatcher)
  }
}

extension NotifyCenter: Hashable {
  /// Whether two centers are the same object.
  public static func == (left: NotifyCenter, right: NotifyCenter) -> Bool { left === right }

  /// Hashes the center's identity.
  public func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}
