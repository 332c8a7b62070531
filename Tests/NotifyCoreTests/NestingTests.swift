import Foundation
import TestSupport
import Testing
import TypedObservers

/// Posts inside posts: a chain that ends is delivered whole, and a cycle is cut.
@Suite(.timeLimit(.minutes(2)), .watchdog) struct NestingTests {
  let center = NotifyCenter()
  let owner = Probe()
  let log = Log<Int>()
  let diagnostics: Log<NotifyCenter.Diagnostic>

  init() { diagnostics = center.collectDiagnostics() }

  var kinds: [NotifyCenter.Diagnostic.Kind] { diagnostics.kinds }

  @Test func sixtyFourLevelsNestAndDeeperOnesFollowInOrder() async {
    center.observe(.number, owner: log) { log, level in
      if level < 67 { center.post(.number, level + 1) }
      if level == 1 { center.post(.number, 100) }
      log.add(level)
    }
    await onThread(stackSize: 8 << 20) { center.post(.number, 1) }
    #expect(log.values == (1...64).reversed() + [65, 100, 66, 67])
    #expect(kinds.isEmpty)
  }

  enum Way: CaseIterable { case typed, sticky, foundationStyle, relayed, encoded }

  @Test(arguments: Way.allCases)
  func longChainIsDeliveredWholeWithItsSender(way: Way) async {
    let center = way == .relayed ? NotifyCenter(bridging: NotificationCenter()) : center
    let encoded = NotifyTopic<Int>(decoding: .number) { _ in
      nil
    } encoding: { _, _ in
    }
    let topic = way == .encoded ? encoded : NotifyTopic(name: "number", sticky: way == .sticky)
    @Sendable func post(_ value: Int) {
      guard way == .foundationStyle || way == .relayed else {
        return center.post(topic, value, from: owner)
      }
      center.post(name: .number, object: owner, userInfo: [NotifyEvent.dataKey: value])
    }
    center.observe(topic, from: owner, owner: log) { log, value in
      log.add(value)
      if value < 2000 { post(value + 1) }
    }
    await onThread(stackSize: smallStack) { post(1) }
    #expect(log.values == Array(1...2000))
    #expect(kinds.isEmpty)
  }

  @Test func postThatIsPutOffKeepsItsSenderUnlessThatIsInItsDeinit() async {
    let (events, freed) = (Log<Bool>(), Log<String>())
    center.observe("other", owner: events) { $0.add($1.sender != nil) }
    center.nest(100) {
      center.post(.other, 0, from: Probe("sender", log: freed))
      _ = Probe { center.post(.other, 0, from: $0) }
    }
    #expect(events.values == [true, false])
    #expect(freed.values == ["sender"])
  }

  @Test func longChainOfProtocolCallsNestsWhileTheStackAllows() async {
    center.addObserver(owner, for: Probe.self)
    @Sendable func descend(_ level: Int) {
      center.notify(Probe.self) { _ in level < 500 ? descend(level + 1) : log.add(level) }
    }
    await onThread(stackSize: 8 << 20) { descend(1) }
    #expect(log.values == [500])
    #expect(kinds.isEmpty)
  }

  @Test(arguments: [1, 3])
  func cycleIsCutOnceAndPostingResumes(branches: Int) async {
    center.observe(.number, owner: log) { log, depth in
      log.add(depth)
      for _ in 0..<branches { center.post(.number, depth + 1) }
    }
    await onThread(stackSize: 8 << 20) { for _ in 0..<2 { center.post(.number, 1) } }
    #expect(log.values.count == 2 * (64 + 10_000))
    #expect(kinds == [.postCycle, .postCycle])
    #expect(diagnostics.values.map(\.topicName) == ["number", "number"])
  }

  @Test(arguments: [false, true]) func postThatACutCycleRefusesIsNotKept(isSticky: Bool) async {
    center.post(.state, 0)
    center.addObserver(owner, for: Probe.self)
    @Sendable func cycle() {
      center.notify(Probe.self) { _ in
        cycle()
        center.post(NotifyTopic(name: "state", sticky: isSticky), 1)
      }
    }
    await onThread(stackSize: smallStack, cycle)
    #expect(kinds == [.postCycle])
    #expect(center.lastValue(of: .state) == 0)
  }

  @Test func manyPostsAfterALongChainAreNoCycle() {
    let rows = center.record(.other)
    center.observe(.number, owner: owner) { _, level in
      if level < 70 { center.post(.number, level + 1) }
      if level == 1 || level == 70 { for row in 0..<12_000 { center.post(.other, row) } }
    }
    center.post(.number, 1)
    #expect(rows.values.count == 24_000)
    #expect(kinds.isEmpty)
  }

  @Test func valueOfAPostThatIsPutOffIsStoredAtOnce() {
    let heard = center.record(.state)
    center.nest(100) {
      center.post(.state, 1)
      log.add(center.lastValue(of: .state) ?? 0)
      center.post(NotifyTopic(name: "state"), 2)
      log.add(center.removeLastValue(of: .state) ?? 0)
    }
    #expect(log.values == [1, 2] && heard.values == [1, 2])
    #expect(center.lastValue(of: .state) == nil)
  }

  @Test func cycleOfReplaysIsCutOnASmallStack() async {
    @Sendable func rearm() { center.observe(.state, once: true, owner: owner) { _, _ in rearm() } }
    center.post(.state, 1)
    await onThread(stackSize: smallStack, rearm)
    #expect(kinds == [.postCycle])
  }

  @Test func cycleThroughFoundationIsCutOnASmallStack() async {
    let foundation = NotificationCenter()
    let center = NotifyCenter(bridging: foundation)
    let diagnostics = center.collectDiagnostics()
    center.addObserver(owner, name: .number, object: owner) { owner, _ in
      foundation.post(name: .number, object: owner)
    }
    await onThread(stackSize: smallStack) { center.post(name: .number, object: owner) }
    #expect(diagnostics.values.map(\.kind) == [.postCycle])
  }

  @Test(arguments: [16, 100, 200])
  func cycleWithLargeFramesIsCutBeforeTheStackIsFull(kilobytes: Int) async {
    center.observe(.number, owner: owner) { _, depth in
      descend(bytes: depth < 100 ? kilobytes << 10 : 0) { center.post(.number, depth + 1) }
    }
    await onThread(stackSize: smallStack) { center.post(.number, 1) }
    #expect(kinds == [.postCycle])
  }

  /// Runs `body` with at least so much more of the stack in use.
  @inline(never)
  private func descend(bytes: Int, _ body: () -> Void) {
    withUnsafeTemporaryAllocation(of: UInt8.self, capacity: 1_024) { frame in
      if bytes > frame.count { descend(bytes: bytes - frame.count, body) } else { body() }
      // A use of its address keeps the frame.
      Log().add(frame.baseAddress)
    }
  }

  @Test func cycleOnTheLongestWayIsCutOnASmallStack() async {
    let sticky = NotifyTopic<Int>(name: "number", sticky: true)
    center.observe(.number, from: owner, owner: owner) { center.post(sticky, $1, from: $0) }
    await onThread(stackSize: smallStack) { center.post(sticky, 1, from: owner) }
    #expect(kinds == [.postCycle])
  }

  @Test(arguments: [false, true], [false, true])
  func cycleThroughAnUntypedObserverIsCutOnASmallStack(isSticky: Bool, hasFilter: Bool) async {
    let typed = NotifyTopic<Int>(name: "number", sticky: isSticky)
    let untyped = NotifyTopic<NotifyEvent>.named("number")
    center.observe(hasFilter ? untyped.filter { _ in true } : untyped, from: owner, owner: owner) {
      owner,
      _ in center.post(typed, 1, from: owner)
    }
    await onThread(stackSize: smallStack) { center.post(typed, 1, from: owner) }
    #expect(kinds == [.postCycle])
  }

  @MainActor @Test func cycleDoesNotSwallowThePostsOfWaitingCalls() async {
    let heard = center.collect(.other)
    center.observe(.diagnostics, owner: owner) { _, _ in MainActor.preconditionIsolated() }
    center.observe(.ping, owner: owner) { _, _ in center.post(.other, 1) }
    center.observe(.number, owner: owner, on: .postingThread) { center.post(.number, $1) }
    blockingOnThread { center.post(.ping) }
    center.post(.number, 1)
    await center.flush()
    #expect(heard.values == [1])
  }

  @available(macOS 26, iOS 26, tvOS 26, watchOS 26, visionOS 26, *)
  @Test func chainOfLargePayloadsFitsASmallStack() async {
    struct Large {
      let level: Int
      let bytes = InlineArray<32_768, UInt8>(repeating: 0)
    }
    let topic = NotifyTopic<Large>(name: "large", sticky: true)
    center.observe(.anyOf(topic.filter { $0.level < 100 }), owner: log) { log, _ in
      log.add(0)
      center.post(topic, Large(level: log.values.count))
    }
    await onThread(stackSize: smallStack) { center.post(topic, Large(level: 0)) }
    #expect(log.values.count == 100)
  }

  @Test(arguments: [3, 100]) func postFromBeforeANameWasStickyDoesNotBecomeItsLastValue(depth: Int)
  {
    center.nest(depth) {
      center.post(NotifyTopic<Int>(name: "state"), 1)
      center.post(.state, 2)
      center.observe(.state, owner: log) { $0.add($1) }
    }
    #expect(center.lastValue(of: .state) == 2)
    #expect(log.values.last == 2)
  }

  @Test func cycleThroughAPayloadsDeinitIsCut() {
    center.observe(.ping, owner: log) { [center] log, _ in
      log.add(0)
      guard log.values.count < 20_000 else { return }
      center.post(NotifyTopic<Probe>(name: "echo"), Probe { _ in center.post(.ping) })
    }
    center.nest(100) { center.post(.ping) }
    #expect(kinds == [.postCycle])
  }
}
