import Foundation
import TypedObservers

/// Making something and releasing it, with whatever that leaves to other threads.
@MainActor enum Lifetimes {
  @MainActor private final class OurScreen {
    var calls: Int = 0

    init(_ topics: [NotifyTopic<Int>]) {
      for topic in topics { NotifyCenter.default.observe(topic, owner: self) { $0.calls += $1 } }
    }
  }

  @MainActor private final class TheirScreen {
    private let observers: FoundationTokens = .init()
    var calls: Int = 0

    init(_ names: [Notification.Name]) {
      observers.tokens = names.map { name in
        NotificationCenter.default.addObserver(forName: name, object: nil, queue: .main) {
          [weak self] _ in
          MainActor.assumeIsolated { self?.calls += 1 }
        }
      }
    }
  }

  /// Alone, each screen is the only observer that its topics ever have.
  static func ourScreen(isAlone: Bool) -> Contestant {
    func fresh() -> [NotifyTopic<Int>] { (0..<5).map { _ in NotifyTopic(name: freshName()) } }
    let shared: [NotifyTopic<Int>] = fresh()
    let other: OurScreen? = isAlone ? nil : OurScreen(shared)
    return { count in
      let topics: [[NotifyTopic<Int>]] = (0..<count).map { _ in isAlone ? fresh() : shared }
      let time: Double = processorSeconds {
        for topics in topics { _ = OurScreen(topics) }
        precondition(NotifyCenter.default.flush(blockingUntil: .distantFuture))
        serveMainQueue()
      }
      precondition(NotifyCenter.default.observerCount(for: topics[0][0]) == (other == nil ? 0 : 1))
      return time / Double(count)
    }
  }

  static func theirScreen(isAlone: Bool) -> Contestant {
    func fresh() -> [Notification.Name] { (0..<5).map { _ in Notification.Name(freshName()) } }
    let shared: [Notification.Name] = fresh()
    let other: TheirScreen? = isAlone ? nil : TheirScreen(shared)
    return { count in
      let names: [[Notification.Name]] = (0..<count).map { _ in isAlone ? fresh() : shared }
      defer { withExtendedLifetime(other) {} }
      return processorSeconds { for names in names { _ = TheirScreen(names) } } / Double(count)
    }
  }

  static func making(_ make: @escaping () -> AnyObject) -> Contestant {
    { count in seconds { for _ in 0..<count { consume(make()) } } / Double(count) }
  }

  @inline(never) @_optimize(none)
  private static func consume(_ object: AnyObject) {}
}
