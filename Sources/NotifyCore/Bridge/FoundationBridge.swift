import Foundation

/// A center's link to a Foundation center.
final class FoundationBridge: Sendable {
  let foundation: NotificationCenter
  /// Where retired relays are taken off `foundation`.
  let removals: CallLane = .init()
  private let retired: Inbox<FoundationRelay> = .init()

  init(_ foundation: NotificationCenter) { self.foundation = foundation }

  /// Unregisters a silenced relay, in the background. The caller may be a post, which must not
  /// wait for Foundation's lock, or a `deinit` that Foundation is running under that lock.
  func retire(_ relay: FoundationRelay) {
    _ = retired.push(relay)
    removals.enqueue(at: .dispatchQueue(.global())) { self.unregisterRetired() }
  }

  func unregisterRetired() {
    for relay in retired.takeAll() { relay.unregister() }
  }

  /// Posts to Foundation what the center has delivered already, and so must not hear again.
  func send(_ notification: Notification, on thread: CurrentThread) {
    thread.pointee.expectedEchoes.append(ExpectedEcho(of: notification, through: self))
    foundation.post(notification)
    // Released after the array is whole again, since a `deinit` may post.
    let finished: ExpectedEcho = thread.pointee.expectedEchoes.removeLast()
    withExtendedLifetime(finished) {}
  }

  /// Whether `notification` is the one that `send` is posting on this thread. True once for each.
  func claimEcho(_ notification: Notification) -> Bool {
    expectedEchoes.last?.claim(notification) ?? false
  }

  /// Notes that a relay for `name` was added too late to hear what this thread is sending.
  func stopExpectingEchoes(of name: Notification.Name) {
    for echo in expectedEchoes where echo.notification.name == name { echo.isPending = false }
  }

  private var expectedEchoes: [ExpectedEcho] {
    CurrentThread.current.pointee.expectedEchoes.filter { $0.bridge === self }
  }
}
