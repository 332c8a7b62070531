import Foundation

/// The one Foundation observer that brings the posts of a name into a center.
///
/// It is muted while the name has no observer, under the registry's lock, and only a muted one is stopped. So
/// at most one relay of a name passes posts on, however late Foundation lets go of an earlier one.
///
/// Unchecked: `token` is guarded by the bridge's lock for relays.
final class FoundationRelay: FlaggedObject, @unchecked Sendable {
  private enum Flag {
    /// Set before Foundation gets the block, which reads the flags first. ThreadSanitizer can't see
    /// Foundation's lock on Linux, and would otherwise report a race with `init`.
    static var offered: UInt64 { 1 }
    static var registered: UInt64 { 2 }
    static var muted: UInt64 { 4 }
  }

  private let key: TopicKey
  private let bridge: FoundationBridge
  private var token: (any NSObjectProtocol)?

  init(_ key: TopicKey, from bridge: FoundationBridge) {
    self.key = key
    self.bridge = bridge
  }

  var hasStarted: Bool { flags & Flag.registered != 0 }

  var isMuted: Bool {
    get { flags & Flag.muted != 0 }
    set { if newValue != isMuted { toggleFlag(Flag.muted) } }
  }

  /// Registers with Foundation. Each new observer calls it until then, so that none returns sooner.
  func start() {
    let didRegister: Bool = bridge.relayLock.withLock {
      guard insertFlags(Flag.offered) & Flag.offered == 0 else { return false }
      token = MarkedNotification.observe(.init(key.name), in: bridge.foundation) { [self] in
        if !isMuted { bridge.relay($0, as: key) }
      }
      _ = insertFlags(Flag.registered)
      return true
    }
    // Foundation's table never shrinks, so a lagging background must not let it grow. After
    // unlocking, because this very relay may have been stopped meanwhile.
    if didRegister { bridge.performPendingRemovals() }
  }

  /// It waits for Foundation's lock.
  func stop() {
    // Taken, because on Linux a second removal would end whoever has the token's number now.
    let token: (any NSObjectProtocol)? = bridge.relayLock.withLock {
      _ = insertFlags(Flag.offered)
      return self.token.take()
    }
    if let token { bridge.foundation.removeObserver(token) }
  }

  /// They are all of one bridge.
  static func stopSoon(_ relays: [FoundationRelay]) {
    relays.first?.bridge.removeSoon { for relay in relays { relay.stop() } }
  }
}
