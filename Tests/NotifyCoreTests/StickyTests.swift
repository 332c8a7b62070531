import Foundation
import PubSub
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2)), .watchdog) struct StickyTests {
  let center = NotifyCenter()
  let owner = Probe()
  let log = Log<Int>()

  @Test func lastValueIsKeptReplayedAndRemoved() {
    #expect(center.lastValue(of: .state) == nil)
    center.post(.state, 1)
    center.post(.state, 2)
    let heard = center.collect(.state)
    center.post(.state, 3)
    #expect(heard.values == [2, 3])
    #expect(center.lastValue(of: .state) == 3)
    #expect(center.removeLastValue(of: .state) == 3)
    #expect(center.removeLastValue(of: .state) == nil)
    #expect(center.collect(.state).values.isEmpty)
    center.post(.state, 4)
    #expect(heard.values == [2, 3, 4])
    #expect(center.lastValue(of: .state) == 4)
  }

  enum Way: CaseIterable { case plainTopic, published, foundationStyle, inFoundation, encoded }

  @Test(arguments: Way.allCases, [false, true])
  func everyPostOfAStickyNameReplacesItsValue(way: Way, hasObserver: Bool) {
    final class Publisher: PubSubParticipant {
      let notifyCenter: NotifyCenter

      init(_ center: NotifyCenter) { notifyCenter = center }
    }
    let foundation = NotificationCenter()
    let (center, name) = (NotifyCenter(bridging: foundation), Notification.Name("state"))
    func post(_ value: Int) {
      switch way {
      case .plainTopic: center.post(NotifyTopic(name: "state"), value)
      case .published: Publisher(center).publish("state", data: value)
      case .foundationStyle:
        center.post(name: name, object: 7, userInfo: [NotifyEvent.dataKey: value])
      case .inFoundation:
        foundation.post(name: name, object: nil, userInfo: [NotifyEvent.dataKey: value])
      case .encoded:
        center.post(
          NotifyTopic(decoding: name) { _ in
            nil
          } encoding: { _, _ in
          },
          value
        )
      }
    }
    post(1)
    #expect(center.lastValue(of: .state) == nil)
    if hasObserver {
      center.observe(.state, owner: log) { $0.add($1) }
    } else {
      center.post(.state, 2)
    }
    post(3)
    #expect(center.lastValue(of: .state) == 3)
    #expect(center.record(.state).values == [3])
    #expect(center.record(NotifyTopic<Int>(name: "state")).values.isEmpty)

    center.removeObserver(log)
    #expect(center.summary == "No observers.")
    center.removeLastValue(of: .state)
    post(4)
    #expect(center.lastValue(of: .state) == nil)
  }

  @Test func postOfAnotherTypeLeavesTheValue() {
    center.post(.state, 1)
    let group = center.record(.anyOf(.state, .ping))
    center.post(NotifyTopic<String>(name: "state"), "two")
    center.post(name: .init("state"), object: nil)
    #expect(center.lastValue(of: .state) == 1)
    #expect(group.values.count == 3)
  }

  @MainActor @Test func anyOfReplaysInTheOrderOfThePosts() async {
    let (login, logout) = (
      NotifyTopic<Int>(name: "in", sticky: true), NotifyTopic<Int>(name: "out", sticky: true)
    )
    center.post(logout, 1)
    center.post(login, 2)
    #expect(center.record(.anyOf(login, logout)).values.map(\.name) == ["out", "in"])
    center.observe(.anyOf(login, logout).latest, owner: log) { $0.add($1.data as? Int ?? 0) }
    await center.flush()
    #expect(log.values == [2])
  }

  @Test func nextAfterIgnoresTheReplay() async throws {
    center.post(.state, 1)
    #expect(try await center.next(.state, after: { center.post(.state, 2) }) == 2)
    await #expect(throws: NotifyCenter.TimeoutError.self) {
      try await center.next(.state, timeout: .zero, after: {})
    }
  }

  @Test func senderIsNeitherKeptNorReplayedTo() {
    let released = Log<String>()
    center.post(.state, 1, from: owner)
    #expect(center.collect(.state, from: owner).values.isEmpty)
    center.post(.state, 2, from: Probe("sender", log: released))
    #expect(released.values == ["sender"])
  }

  @Test func replaySpendsAOnceObserver() {
    center.post(.state, 1)
    center.observe(.state, once: true, owner: log) { $0.add($1) }
    center.post(.state, 2)
    #expect(log.values == [1])
  }

  @Test func streamsAndNextGetTheReplay() async throws {
    center.post(.state, 1)
    var values = center.stream(.state).makeAsyncIterator()
    #expect(await values.next() == 1)
    #expect(try await center.next(.state, timeout: .zero) == 1)
  }

  @Test func observerThatRegistersDuringAStickyPostGetsTheValueOnce() {
    center.observe(.state, once: true, owner: log) { log, _ in
      center.observe(.state, priority: .low, owner: log) { $0.add($1) }
    }
    center.post(.state, 1)
    #expect(log.values == [1])
  }

  @Test func postFromTheReplayNestsAtOnce() {
    center.post(.state, 1)
    center.observe(.state, owner: log) { log, value in
      if value == 1 { center.post(.state, 2) }
      log.add(value)
    }
    #expect(log.values == [2, 1])
  }

  @Test func postsRacingTheReplayFollowItWithoutWaiting() {
    center.post(.state, 1)
    center.observe(.state, owner: log) { log, value in
      if value == 1 { blockingOnThread { for value in 2...3 { center.post(.state, value) } } }
      log.add(value)
    }
    #expect(log.values == [1, 2, 3])
  }

  @Test(arguments: [NotifyTopic.state, NotifyTopic(name: "state")])
  func observersRacingAPosterSeeEachValueOnceAndEndOnTheLatest(topic: NotifyTopic<Int>) async {
    center.post(.state, 0)
    let logs = Log<Log<Int>>()
    let latest = 1000
    await race(3) { index in
      if index == 0 {
        for value in 1...latest { center.post(topic, value) }
      } else {
        for _ in 0..<100 { logs.add(center.collect(.state)) }
      }
    }
    for values in logs.values.map(\.values) {
      #expect(values == Array((values.first ?? 0)...latest))
    }
  }

  @Test func observerThatComesJustBeforeAPlainPostIsStoredHearsIt() {
    // Storing the post casts it, which hashes its element.
    struct Element: Hashable {
      let hooks: Log<@Sendable () -> Void>

      static func == (left: Element, right: Element) -> Bool { true }

      func hash(into hasher: inout Hasher) { for hook in hooks.take() { hook() } }
    }
    let (hooks, heard) = (Log<@Sendable () -> Void>(), Log<Int>())
    let sticky = NotifyTopic<Set<Element?>>(name: "set", sticky: true)
    let posted: Set = [Element(hooks: hooks)]
    center.post(sticky, [])
    hooks.add { [center] in center.observe(sticky, owner: heard) { $0.add($1.count) } }
    center.post(NotifyTopic(name: "set"), posted)
    #expect(heard.values == [0, 1])
  }

  enum Overtaken: CaseIterable {
    case replayOnMain, replayFromBackground, post
  }

  @MainActor @Test(arguments: Overtaken.allCases)
  func waitingCallThatPostsANewerValueLeavesTheObserverOnTheLatest(_ overtaken: Overtaken) async {
    @Sendable func register() { center.observe(.state, owner: log) { @MainActor in $0.add($1) } }
    center.observe(.ping, owner: log) { _, _ in center.post(.state, 2) }
    if overtaken == .post { register() } else { center.post(.state, 1) }
    blockingOnThread { center.post(.ping) }
    switch overtaken {
    case .replayOnMain: register()
    case .replayFromBackground: blockingOnThread(register)
    case .post: center.post(.state, 3)
    }
    await center.flush()
    #expect(log.values == [2])
    #expect(log.values.last == center.lastValue(of: .state))
  }

  @Test func replacedValuesDeinitMayPost() {
    let topic = NotifyTopic<Probe?>(name: "probe", sticky: true)
    center.post(topic, Probe { [center] _ in center.removeLastValue(of: topic) })
    #expect(center.lastValue(of: topic).map { _ in true } == true)
    center.post(topic, Probe())
    #expect(center.lastValue(of: topic).map { _ in true } == nil)
  }

  @Test func twoThreadsOnOneStickyTopicAreBothHeardAndOneHasTheLastWord() async {
    let heard = center.collect(NotifyTopic<Int>(name: "state"))
    await race(2) { thread in
      for value in 0..<2000 {
        center.post(.state, 2 * value + thread)
        // Its own value, or one of the other thread's: never an older one of its own.
        if let last = center.lastValue(of: .state), last % 2 == thread, last / 2 != value {
          log.add(last)
        }
      }
    }
    #expect(log.values.isEmpty)
    for thread in 0..<2 {
      #expect(heard.values.filter { $0 % 2 == thread }.map { $0 / 2 } == Array(0..<2000))
    }
    #expect([3998, 3999].contains(center.lastValue(of: .state)))
  }

  /// Such a post picks its observers before Foundation's have their turn.
  @Test(arguments: [false, true])
  func observerThatAFoundationBlockAddsDuringAPostEndsWithTheLastValue(besideAll: Bool) {
    let foundation = NotificationCenter()
    let (center, heard, turns) = (NotifyCenter(bridging: foundation), Log<Int>(), Log<Void>())
    let all = besideAll ? center.observe(.all) { _ in } : nil
    // Linux calls them in no fixed order, so it takes many for one to come before the relay.
    let blocks = (0..<30).map { _ in
      foundation.addObserver(forName: .init("state"), object: nil, queue: nil) { _ in
        for _ in turns.take() { center.observe(.state, owner: heard) { $0.add($1) } }
      }
    }
    center.post(.state, 1)
    turns.add(())
    center.post(name: .init("state"), object: nil, userInfo: [NotifyEvent.dataKey: 2])
    #expect(heard.values == [1, 2] || heard.values == [2])
    all?.cancel()
    for block in blocks { foundation.removeObserver(block) }
  }
}
