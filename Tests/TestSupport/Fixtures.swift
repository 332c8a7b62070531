import Foundation
import NotifyCore

extension NotifyTopic<Int> {
  package static let number: NotifyTopic = .init(name: "number")
  package static let other: NotifyTopic = .init(name: "other")
  package static let state: NotifyTopic = .init(name: "state", sticky: true)
}

extension NotifyTopic<Void> {
  package static let ping: NotifyTopic = .init(name: "ping")
}

extension Notification.Name {
  package static let number: Notification.Name = .init("number")
  package static let other: Notification.Name = .init("other")
}

/// An owner, sender or capture that tells when it goes.
package final class Probe: Sendable {
  private let onDeinit: @Sendable (Probe) -> Void

  package init(onDeinit: @escaping @Sendable (Probe) -> Void = { _ in }) {
    self.onDeinit = onDeinit
  }

  package convenience init(_ name: String, log: Log<String>) { self.init { _ in log.add(name) } }

  deinit { onDeinit(self) }

  /// Makes a closure capture the probe.
  @inline(never)
  package func keep() { withExtendedLifetime(self) {} }
}

/// Keeps an object until told to drop it.
package final class Holder<Object: AnyObject & Sendable>: Sendable {
  private let held: Log<Object> = .init()

  package init(_ object: Object) { held.add(object) }

  package var object: Object { held.values[0] }

  package func drop() { held.take() }
}

package struct Failure: Error, Equatable {
  package init() {}
}

extension NotifyCenter {
  /// Collects this center's diagnostics, for as long as the result lives.
  package func collectDiagnostics() -> Log<Diagnostic> { collect(.diagnostics) }

  /// Runs `body` inside so many levels of posts to `.number`.
  package func nest(_ depth: Int, _ body: @escaping @Sendable () -> Void) {
    let token: ObserverToken = observe(.number, on: .postingThread) { level in
      level == depth ? body() : self.post(.number, level + 1)
    }
    post(.number, 1)
    token.cancel()
  }

  /// Collects the posts to `topic`, for as long as the result lives.
  package func collect<Payload>(
    _ topic: NotifyTopic<Payload>,
    from sender: AnyObject? = nil
  ) -> Log<Payload> {
    let log: Log<Payload> = .init()
    observe(topic, from: sender, owner: log) { $0.add($1) }
    return log
  }
}

/// An object at the address of one that has died, after `register` was given the dead one.
///
/// Nil if the allocator won't reuse an address, as under AddressSanitizer.
package func reincarnate<Object: AnyObject>(
  _ make: () -> Object,
  register: (Object) -> Void
) -> Object? {
  for _ in 0..<100 {
    let address: ObjectIdentifier
    do {
      let first: Object = make()
      address = ObjectIdentifier(first)
      register(first)
    }
    let candidates: [Object] = (0..<20).map { _ in make() }
    if let match = candidates.first(where: { ObjectIdentifier($0) == address }) { return match }
  }
  return nil
}

/// Whether `reincarnate` can succeed in this process.
package let addressesAreReused: Bool = reincarnate({ Probe() }, register: { _ in }) != nil

/// A seeded generator, so that a random test can be run again.
package struct SeededGenerator: RandomNumberGenerator {
  private var state: UInt64

  package init(seed: UInt64) { state = seed }

  package mutating func next() -> UInt64 {
    state = state &* 6_364_136_223_846_793_005 &+ 1_442_695_040_888_963_407
    return (state ^ state >> 32) &* 0x9E37_79B9_7F4A_7C15
  }
}
