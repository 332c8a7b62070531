import Foundation

/// What a bridge has sent to a center that hands posts back later, and on another thread, as a
/// distributed center does.
///
/// Such a center copies each post, so an echo is known by its content. It may also drop or coalesce
/// posts, so what never comes back must not be expected for ever.
final class DelayedEchoes: Sendable {
  private struct Sent {
    let notification: Notification
    var expiry: DispatchTime = .distantFuture
  }

  private static var limit: Int { 1_024 }

  /// Oldest first.
  private let sent: Locked<[Sent]> = .init([])

  func expect(_ notification: Notification) {
    // Returned, so that it is released after unlocking.
    _ = sent.withLock { sent -> Sent? in
      sent.append(Sent(notification: notification))
      return sent.count > Self.limit ? sent.removeFirst() : nil
    }
  }

  /// Whether `heard` is the echo of a post of ours. True once for each.
  func claim(_ heard: Notification, at now: DispatchTime = .now()) -> Bool {
    var released: [Sent] = []
    defer { withExtendedLifetime(released) {} }
    return sent.withLock { sent in
      released = sent
      sent.removeAll { $0.expiry < now }
      let matches: [Int] = sent.indices.filter { heard.hasContent(of: sent[$0].notification) }
      guard let first = matches.first else { return false }
      // Their own echoes follow at once, unless they were coalesced into this one.
      for index in matches.dropFirst() { sent[index].expiry = now + 2 }
      sent.remove(at: first)
      return true
    }
  }

  /// Notes that nobody was listening for the echoes of `name`.
  func forget(_ name: Notification.Name) {
    _ = sent.withLock { sent -> [Sent] in
      defer { sent.removeAll { $0.notification.name == name } }
      return sent
    }
  }
}
