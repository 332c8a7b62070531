import Foundation
import TestSupport
import Testing

/// Random operations, some from inside handlers. It runs on the main actor, and lends
/// some posts to another thread. Unchecked: one thread at a time uses it.
private final class History: @unchecked Sendable {
  private static let elsewhere = DispatchQueue(label: "history")

  private let target: any HistoryTarget
  private var generator: SeededGenerator
  private var objects = (0..<4).map { _ in Probe() }
  /// The owners of main-actor handlers.
  private var screens = (0..<3).map { _ in Probe() }
  /// Replaced objects live on while calls may be waiting, since those keep their senders.
  private var retired: [Probe]?
  private var cancels: [() -> Void] = []
  private var (counter, depth) = (0, 0)
  private(set) var transcript: [String] = []

  init(seed: UInt64, target: any HistoryTarget) {
    self.target = target
    generator = SeededGenerator(seed: seed)
    for _ in 0..<300 { step() }
    target.drain()
  }

  private func random(_ bound: Int) -> Int { Int.random(in: 0..<bound, using: &generator) }

  private func object(oneIn odds: Int) -> Probe? { random(odds) == 0 ? objects[random(4)] : nil }

  private func step() {
    counter += 1
    let (id, topic) = (counter, random(3))
    let handler: HistoryTarget.Listener = { [unowned self] value in
      transcript.append("\(id) heard \(value)")
      depth += 1
      while depth < 4, random(5) == 0 { step() }
      depth -= 1
    }
    switch random(28) {
    case 0..<6:
      let isOnMainActor = random(2) == 0
      let request = ObserveRequest(
        topic: random(8) == 0 ? nil : topic,
        sender: object(oneIn: 3),
        owner: isOnMainActor ? (random(4) == 0 ? nil : screens[random(3)]) : object(oneIn: 2),
        priority: random(4) - 1,
        isOnce: random(5) == 0,
        isSticky: random(3) == 0,
        isOnMainActor: isOnMainActor
      )
      let cancel = withExtendedLifetime(request) { target.observe(request, handler) }
      cancels.append(cancel)
    case 6..<9 where !cancels.isEmpty: cancels.remove(at: random(cancels.count))()
    case 9..<11: target.addTask("task \(random(3))", topic: topic, priority: random(3), handler)
    case 11: target.removeTask("task \(random(3))", topic: topic)
    case 12:
      let index = random(4)
      retired?.append(objects[index])
      objects[index] = Probe()
    case 13: target.removeObserver(objects[random(4)])
    case 14: transcript.append("removed \(target.removeLastValue(topic: topic) ?? 0)")
    case 15 where isOnMainActor: transcript.append("counted \(target.observerCount(topic: topic))")
    case 16 where isOnMainActor: screens[random(3)] = Probe()
    case 17 where depth == 0:
      target.drain()
      retired = nil
    case 22: target.removeObserver(screens[random(3)])
    case 18..<22 where depth == 0:
      let (sender, isSticky) = (object(oneIn: 2), random(3) == 0)
      retired = retired ?? []
      // Not captured: the thread may outlive its post, and must not keep the sender.
      let lent = Log<Probe?>()
      lent.add(sender)
      let posted = DispatchSemaphore(value: 0)
      // A queue, since starting thousands of threads is slow under ThreadSanitizer.
      Self.elsewhere.async { [unowned self] in
        target.post(id, topic: topic, sender: lent.take()[0], isSticky: isSticky)
        posted.signal()
      }
      posted.wait()
    default:
      let sender = object(oneIn: 2)
      withExtendedLifetime(sender) {
        target.post(id, topic: topic, sender: sender, isSticky: random(3) == 0)
      }
    }
  }
}

@Suite(.timeLimit(.minutes(2)), .watchdog) struct RandomHistoryTests {
  /// `HISTORY_SEED=n` runs that seed alone.
  static let seeds: [UInt64] =
    ProcessInfo.processInfo.environment["HISTORY_SEED"].flatMap(UInt64.init).map { [$0] }
    ?? Array(1...150)

  @MainActor @Test(.serialized, arguments: seeds)
  func centerDeliversWhatTheReferenceModelDoes(seed: UInt64) throws {
    let real = History(seed: seed, target: RealCenter()).transcript
    let model = History(seed: seed, target: ReferenceCenter()).transcript
    let difference = zip(real + ["end"], model + ["end"]).first { $0 != $1 }
    try #require(difference == nil, "HISTORY_SEED=\(seed)")
    #expect(real.contains { $0.contains("heard") }, "HISTORY_SEED=\(seed)")
  }
}
