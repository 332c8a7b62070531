import Foundation
import TestSupport
import Testing

@testable import NotifyCore

/// A post for the center's own observers and for Foundation's is heard once by each.
@Suite(.timeLimit(.minutes(2)), .watchdog) struct BothSidesTests {
  /// The ways to post to both sides. Each has the number in its `userInfo`.
  enum Way: CaseIterable {
    case encoded, forwarded, namedBesideAWildcard
  }

  /// What an observer changes before it posts a notification on.
  enum Change: CaseIterable {
    case nothing, userInfo, instance, value, newNameStorage
  }

  static let encoded = NotifyTopic<Int>(decoding: .number) {
    $0.userInfo?[NotifyEvent.dataKey] as? Int
  } encoding: { value, notification in
    notification.userInfo = [NotifyEvent.dataKey: value]
    notification.object = "value"
  }

  let foundation = NotificationCenter()
  let center: NotifyCenter
  let log = Log<String>()

  init() { center = NotifyCenter(bridging: foundation) }

  func post(_ value: Int, _ way: Way, in center: NotifyCenter) {
    switch way {
    case .encoded:
      center.post(Self.encoded, value)
    case .forwarded:
      withExtendedLifetime(center.forward(.number)) { center.post(.number, value) }
    case .namedBesideAWildcard:
      withExtendedLifetime(center.observe(.all) { _ in }) {
        center.post(name: .number, object: nil, userInfo: [NotifyEvent.dataKey: value])
      }
    }
  }

  /// One observer of each kind, which logs its kind and what `userInfo` has.
  func addObservers(to center: NotifyCenter) {
    @Sendable func note(_ kind: String, _ notification: Notification) {
      log.add("\(kind) \(notification.userInfo as? [String: Int] == nil ? "changed" : "intact")")
    }
    _ = foundation.addObserver(forName: .number, object: nil, queue: nil) { note("unmoved", $0) }
    center.addObserver(forName: .number, object: nil, queue: nil) { note("block", $0) }
    center.addObserver(forName: nil, object: nil, queue: nil) { note("nil name", $0) }
    center.addObserver(log, name: .number, object: nil) { note("owner", $1) }
    center.observe(.number, owner: log) { $0.add("typed \($1)") }
    center.observe(.all, owner: log) { log, _ in log.add("all") }
  }

  static let everyoneOnce = [
    "all", "block intact", "nil name intact", "owner intact", "typed 7", "unmoved intact",
  ]

  @Test(arguments: Way.allCases) func everyoneHearsItOnceWithNoVisibleMark(way: Way) {
    addObservers(to: center)
    post(7, way, in: center)
    #expect(log.values.sorted() == Self.everyoneOnce)
  }

  // Foundation's order is arbitrary, so many rounds put the relay both before and after.
  @Test(arguments: Way.allCases, Change.allCases)
  func postThatAnObserverMakesOfItIsNotTakenForIt(way: Way, change: Change) {
    for _ in 0..<20 {
      let foundation = NotificationCenter()
      let center = NotifyCenter(bridging: foundation)
      let (events, nested, sender) = (center.collect("number"), Log<Void>(), Probe())
      let token = foundation.addObserver(forName: .number, object: nil, queue: nil) {
        guard nested.values.isEmpty else { return }
        nested.add(())
        var copy = $0
        switch change {
        case .nothing: break
        case .userInfo: copy.userInfo?["nested"] = true
        case .instance: copy.object = sender
        case .value: copy.object = "another value"
        case .newNameStorage: copy.name = .number
        }
        foundation.post(copy)
      }
      post(7, way, in: center)
      let changed = events.values.count {
        $0.userInfo?["nested"] != nil || $0.sender is Probe
          || $0.sender as? String == "another value"
      }
      #expect(events.values.map { $0.data as? Int } == [7, 7])
      #expect(changed == ([.nothing, .newNameStorage].contains(change) ? 0 : 1))
      foundation.removeObserver(token)
    }
  }

  @Test func payloadIsNeverCompared() {
    struct Touchy: Hashable {
      static func == (_: Touchy, _: Touchy) -> Bool {
        Issue.record("The payload was compared.")
        return true
      }
    }
    let plain = NotifyTopic<Touchy>(name: "number")
    let encoded = NotifyTopic<Touchy>(decoding: .number) {
      $0.object as? Touchy
    } encoding: { payload, notification in
      (notification.object, notification.userInfo) = (payload, ["payload": payload])
    }
    let (heard, everything) = (center.collect("number"), center.collect(.all))
    center.post(encoded, Touchy())
    withExtendedLifetime(center.forward(plain)) { center.post(plain, Touchy()) }
    center.post(name: .number, object: Touchy(), userInfo: ["payload": Touchy()])
    #expect([heard, everything].map(\.values.count) == [3, 3])
  }

  @Test func observerDoesNotHearTheEncodedPostThatAddedIt() {
    center.observe(Self.encoded, once: true, owner: log) { _, _ in addObservers(to: center) }
    center.post(Self.encoded, 1)
    #expect(log.values.isEmpty)
    center.post(Self.encoded, 7)
    #expect(log.values.sorted() == Self.everyoneOnce)
  }

  @Test func wildcardKeepsItsPriorityAmongTheCentersOwnObservers() {
    center.observe("number", priority: .low, owner: log) { log, _ in log.add("low") }
    center.observe(.all, owner: log) { log, _ in log.add("all") }
    center.observe("number", priority: .high, owner: log) { log, _ in log.add("high") }
    center.post(name: .number, object: nil)
    center.post(name: .other, object: nil)
    #expect(log.values == ["high", "all", "low", "all"])
  }

  @Test func onlyAnOwnWildcardTakesPostsOffTheDirectWay() {
    func isDirect() -> Bool {
      center.dispatcher.postInFoundationAlone(.number, at: .init(#fileID, #line)) { _ in }
    }
    center.addObserver(forName: nil, object: nil, queue: nil) { _ in }
    let tokens = [center.observe(.all) { _ in }, center.observe(.all, from: log) { _ in }]
    for token in tokens {
      #expect(!isDirect())
      token.cancel()
    }
    #expect(isDirect())
  }

  @Test func postOnTheDirectWayWakesTheSweep() {
    let registry = center.dispatcher.registry
    registry.awaitsUse.set(true)
    center.post(name: .number, object: nil)
    #expect(registry.awaitsUse.value == false)
  }

  @Test func wildcardHearsAPostWhoseRelayEndsOnTheWay() {
    let (everything, sender) = (center.collect(.all), Probe())
    let last = center.observe("number") { _ in }
    _ = foundation.addObserver(forName: .number, object: sender, queue: nil) { _ in last.cancel() }
    center.post(name: .number, object: sender)
    #expect(everything.values.count == 1)
  }

  @Test func wildcardHearsEachPostOnceWhileRelaysComeAndGo() async {
    let everything = center.collect(.all)
    await race(3) { thread in
      for _ in 0..<1000 {
        if thread == 0 {
          center.observe("number") { _ in }.cancel()
        } else {
          center.post(name: .number, object: nil)
        }
      }
    }
    #expect(everything.values.count == 2000)
  }

  @Test(arguments: [Way.encoded, .forwarded])
  func cycleThroughABlockIsCutOnASmallStack(way: Way) async {
    let diagnostics = center.collectDiagnostics()
    center.addObserver(forName: .number, object: nil, queue: nil) { _ in post(1, way, in: center) }
    await onThread(stackSize: smallStack) { post(1, way, in: center) }
    #expect(diagnostics.kinds == [.postCycle])
  }

  // MARK: A distributed center, which hands back copies

  func makeDistributed() -> NotifyCenter {
    NotifyCenter(Dispatcher(bridge: FoundationBridge(foundation, isDistributed: true)))
  }

  @Test(arguments: Way.allCases) func distributedPostIsHeardOnce(way: Way) {
    let center = makeDistributed()
    addObservers(to: center)
    let events = center.collect("number")
    post(7, way, in: center)
    #expect(log.values.sorted() == Self.everyoneOnce)
    #expect(events.values.map(\.isFoundationStyle) == [way != .forwarded])
  }

  @Test func strangersDistributedPostWithTheSameContentIsHeardToo() {
    let center = makeDistributed()
    center.post(name: .number, object: "ours")
    let heard = center.collect("number")
    center.post(name: .number, object: "ours")
    foundation.post(name: .number, object: "ours")
    #expect(heard.values.count == 2)
  }

  @Test(arguments: [false, true]) func senderOfADistributedPostIsStillHeard(isEncoded: Bool) {
    let (center, sender) = (makeDistributed(), Probe())
    let (heard, relayed) = (center.collect(.number, from: sender), center.collect(.number))
    let forwarding = center.forward(.number)
    center.post(isEncoded ? Self.encoded : .number, 7, from: sender)
    #expect([heard, relayed].map(\.values) == [[7], [7]])
    withExtendedLifetime(forwarding) {}
  }

  @Test func lateCopyOfAForwardedPostIsKnownOnAnyThread() async {
    let (center, marks) = (makeDistributed(), Log<String?>())
    let heard = center.collect(.number)
    let token = foundation.addObserver(forName: .number, object: nil, queue: nil) {
      marks.add($0.object as? String)
    }
    post(7, .forwarded, in: center)
    foundation.removeObserver(token)
    await onThread { [foundation] in
      for (object, value) in [(marks.values[0], 7), ("a stranger", 8)] {
        foundation.post(name: .number, object: object, userInfo: [NotifyEvent.dataKey: value])
      }
    }
    #expect(heard.values == [7, 8])
    withExtendedLifetime(center) {}
  }

  @Test func anotherCenterHearsWhatOneForwardsToADistributedCenter() {
    let centers = [makeDistributed(), makeDistributed()]
    let heard = centers.map { $0.collect(.number) }
    withExtendedLifetime(centers) { post(7, .forwarded, in: centers[0]) }
    #expect(heard.map(\.values) == [[7], [7]])
  }

  @Test(arguments: Way.allCases) func wildcardHearsADistributedPostThatHasNoRelay(way: Way) {
    let center = makeDistributed()
    let everything = center.collect(.all)
    center.addObserver(forName: .number, object: nil, queue: nil) { _ in log.add("block") }
    post(7, way, in: center)
    #expect(everything.values.map { $0.data as? Int } == [7])
    #expect(log.values == ["block"])
  }
}
