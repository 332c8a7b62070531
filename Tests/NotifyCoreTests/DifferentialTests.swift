import Foundation
import NotifyCore
import TestSupport
import Testing

/// Runs each random program on a plain `NotificationCenter`, and again with each call sent at random
/// to that center or to one that bridges it.
@Suite(.timeLimit(.minutes(2)), .watchdog) struct DifferentialTests {
  static let seeds: [UInt64] =
    ProcessInfo.processInfo.environment["DIFFERENTIAL_SEED"].flatMap { UInt64($0) }.map { [$0] }
    ?? Array(1...100)

  @Test(arguments: seeds) func eachObserverHearsWhatItDoesWithFoundationAlone(seed: UInt64) async {
    let (plain, mixed) = await onThread {
      (Program(seed: seed, isMixed: false).run(), Program(seed: seed, isMixed: true).run())
    }
    let difference = zip(plain, mixed).first { $0 != $1 }
    #expect(difference?.1 == difference?.0, "Run it again with DIFFERENTIAL_SEED=\(seed).")
    #expect(plain.contains { !$0.heard.isEmpty })
  }
}

/// Adds, removals and posts, some from inside observers and from a sender's `deinit`.
///
/// Each post names the one observer that goes on with the program, so the program doesn't depend on
/// the order of calls. Unchecked: one thread at a time runs it.
private final class Program: @unchecked Sendable {
  /// One top-level call, with all that happened inside it.
  struct Step: Equatable {
    var calls: [String] = []
    var heard: [String] = []
  }

  private struct Observer {
    let id: Int
    let name: Notification.Name?
    let sender: Int?
    let token: any NSObjectProtocol
    let isMoved: Bool
  }

  /// The only sender that observers with a queue hear. Foundation's queue lets go of a post a moment
  /// after it returns, which is too late for a sender that dies.
  private static let lastingSender = 0

  private let foundation = NotificationCenter()
  private let center: NotifyCenter
  private let queue = OperationQueue()
  private let isMixed: Bool
  /// The first picks the calls, and the second where each goes.
  private var (calls, routes): (SeededGenerator, SeededGenerator)
  private var senders: [Int: Probe] = [:]
  private var observers: [Observer] = []
  /// The bridging center's own observers, which must change nothing for the others.
  private var bystanders: [ObserverToken] = []
  private var postsUnderWay: [Int] = []
  private var lastID = 0
  private var step = Step()
  /// Observers that were removed during a post. Whether they had their turn depends on the order.
  private var undecided: Set<String> = []
  /// The bridging center promises that these are never called again.
  private var silenced: Set<Int> = []

  init(seed: UInt64, isMixed: Bool) {
    center = NotifyCenter(bridging: foundation)
    self.isMixed = isMixed
    (calls, routes) = (SeededGenerator(seed: seed), SeededGenerator(seed: ~seed))
    queue.maxConcurrentOperationCount = 1
    senders = [Self.lastingSender: Probe(), 1: makeSender(), 2: makeSender()]
  }

  func run() -> [Step] {
    let steps = (0..<150).map { _ in
      step = Step()
      makeCall()
      #if !canImport(Darwin)
        // Only Apple's Foundation has an order.
        step.heard = step.heard.filter { !undecided.contains($0) }.sorted()
      #endif
      return step
    }
    while !observers.isEmpty { remove(at: 0) }
    // One at a time, since each posts.
    for index in 0..<3 { _ = senders.removeValue(forKey: index) }
    return steps
  }

  private func random(_ bound: Int) -> Int { Int.random(in: 0..<bound, using: &calls) }

  private func anyName() -> Notification.Name { Notification.Name("name \(random(3))") }

  private func anySender() -> Int? { random(2) == 0 ? nil : random(3) }

  private func nextID() -> Int {
    lastID += 1
    return lastID
  }

  /// Nil for Foundation's center.
  private func route() -> NotifyCenter? {
    guard isMixed else { return nil }
    switch Int.random(in: 0..<20, using: &routes) {
    case 0..<7: return nil
    case 7: return NotifyCenter(bridging: foundation)
    case 8: bystanders.append(center.observe(.all) { _ in })
    case 9: bystanders.append(center.observe("name \(routes.next() % 3)") { _ in })
    case 10: bystanders = []
    default: break
    }
    return center
  }

  private func makeCall() {
    switch random(20) {
    case 0..<6: add()
    case 6..<10 where !observers.isEmpty: remove(at: random(observers.count), isPicky: true)
    case 10 where postsUnderWay.isEmpty: replaceSender(1 + random(2))
    default:
      let sender = anySender()
      post(from: sender.flatMap { senders[$0] }, goesOn: postsUnderWay.count < 4)
    }
  }

  private func add() {
    let (id, name, sender) = (nextID(), random(5) == 0 ? nil : anyName(), anySender())
    let object = sender.flatMap { senders[$0] }
    let queue = sender == Self.lastingSender && random(4) > 0 ? queue : nil
    let block: @Sendable (Notification) -> Void = { self.hear($0, as: id) }
    let route = route()
    let token =
      route?.addObserver(forName: name, object: object, queue: queue, using: block)
      ?? foundation.addObserver(forName: name, object: object, queue: queue, using: block)
    observers.append(
      Observer(id: id, name: name, sender: sender, token: token, isMoved: route != nil)
    )
    step.calls.append("add \(id) for \(name?.rawValue ?? "any name") from \(sender ?? -1)")
  }

  /// A picky removal may name a name and an object, which need not be the observer's.
  private func remove(at index: Int, isPicky: Bool = false) {
    let observer = observers[index]
    let name = isPicky && random(3) == 0 ? anyName() : nil
    let sender = isPicky && random(3) == 0 ? anySender() : nil
    let (object, route) = (sender.flatMap { senders[$0] }, route())
    if let route {
      route.removeObserver(observer.token, name: name, object: object)
    } else {
      foundation.removeObserver(observer.token, name: name, object: object)
    }
    step.calls.append(
      "remove \(observer.id) for \(name?.rawValue ?? "any name") from \(sender ?? -1)"
    )
    guard name == nil || name == observer.name, sender == nil || sender == observer.sender else {
      return
    }
    observers.remove(at: index)
    undecided.formUnion(postsUnderWay.map { "\(observer.id) hears \($0)" })
    if observer.isMoved, route != nil { silenced.insert(observer.id) }
  }

  private func post(from sender: Probe?, goesOn: Bool) {
    let (id, name) = (nextID(), anyName())
    let successor = goesOn && !observers.isEmpty ? observers[random(observers.count)].id : 0
    let userInfo = ["post": id, "successor": successor]
    step.calls.append("post \(id) to \(name.rawValue)")
    postsUnderWay.append(id)
    let notification = Notification(name: name, object: sender, userInfo: userInfo)
    switch (route(), random(2) == 0) {
    case (let center?, true): center.post(notification)
    case (let center?, false): center.post(name: name, object: sender, userInfo: userInfo)
    case (nil, true): foundation.post(notification)
    case (nil, false): foundation.post(name: name, object: sender, userInfo: userInfo)
    }
    postsUnderWay.removeLast()
  }

  private func hear(_ notification: Notification, as id: Int) {
    guard let userInfo = notification.userInfo as? [String: Int], let post = userInfo["post"] else {
      return step.heard.append("\(id) hears a changed userInfo")
    }
    step.heard.append(silenced.contains(id) ? "\(id) was removed" : "\(id) hears \(post)")
    if userInfo["successor"] == id { for _ in 0...random(4) { makeCall() } }
  }

  private func makeSender() -> Probe {
    Probe { [unowned self] in post(from: $0, goesOn: false) }
  }

  /// Its observers go too, since Linux's Foundation would match the next object at its address.
  private func replaceSender(_ index: Int) {
    let old = senders.updateValue(makeSender(), forKey: index)
    _ = consume old
    while let orphan = observers.firstIndex(where: { $0.sender == index }) { remove(at: orphan) }
  }
}
