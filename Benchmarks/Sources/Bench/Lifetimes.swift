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

  /// The names that each screen observes.
  enum Names: String, CaseIterable {
    /// The same for all, and another screen stays on them.
    case shared = "among others"
    case reused = "alone on its names"
    case new = "on new names"
  }

  /// Ours end with a flush, which costs as much as many lives. Even the shortest turn must share it out.
  private static let livesPerRepetition: Int = 500

  static func ourScreen(_ names: Names) -> Contestant {
    func fresh() -> [NotifyTopic<Int>] { (0..<5).map { _ in NotifyTopic(name: freshName()) } }
    let same: [NotifyTopic<Int>] = fresh()
    let other: OurScreen? = names == .shared ? OurScreen(same) : nil
    return { repetitions in
      let count: Int = repetitions * livesPerRepetition
      let topics: [[NotifyTopic<Int>]] = (0..<count).map { _ in names == .new ? fresh() : same }
      let time: Double = processorSeconds {
        for topics in topics { _ = OurScreen(topics) }
        precondition(NotifyCenter.default.flush(blockingUntil: .distantFuture))
        serveMainQueue()
      }
      precondition(NotifyCenter.default.observerCount(for: topics[0][0]) == (other == nil ? 0 : 1))
      return time / Double(count)
    }
  }

  static func theirScreen(_ names: Names) -> Contestant {
    func fresh() -> [Notification.Name] { (0..<5).map { _ in Notification.Name(freshName()) } }
    let same: [Notification.Name] = fresh()
    let other: TheirScreen? = names == .shared ? TheirScreen(same) : nil
    return { repetitions in
      let count: Int = repetitions * livesPerRepetition
      let lists: [[Notification.Name]] = (0..<count).map { _ in names == .new ? fresh() : same }
      defer { withExtendedLifetime(other) {} }
      return processorSeconds { for list in lists { _ = TheirScreen(list) } } / Double(count)
    }
  }

  static func making(_ make: @escaping () -> AnyObject) -> Contestant {
    { count in seconds { for _ in 0..<count { consume(make()) } } / Double(count) }
  }

  @inline(never) @_optimize(none)
  private static func consume(_ object: AnyObject) {}
}
