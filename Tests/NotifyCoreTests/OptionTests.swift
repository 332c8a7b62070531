import Foundation
import TestSupport
import Testing

@testable import NotifyCore

@Suite(.timeLimit(.minutes(2)), .watchdog) struct OptionTests {
  let center = NotifyCenter(bridging: NotificationCenter())
  let log = Log<Int>()
  let queue = DispatchQueue(label: "test")

  /// Posts while `queue` is held up, and returns what was heard afterwards.
  func heardAfterBurst(_ posts: () -> Void) async -> [Int] {
    queue.suspend()
    posts()
    queue.resume()
    await center.flush()
    return log.take()
  }

  @Test func filterRunsAtThePostAndDoesNotSpendOnce() async {
    let asked = Log<Int>()
    let topic = NotifyTopic.number.filter { $0 > 1 }.filter {
      asked.add($0)
      return $0 > 2
    }
    center.observe(topic, once: true, owner: log, on: .queue(queue)) { $0.add($1) }
    let heard = await heardAfterBurst {
      for value in 1...4 { center.post(.number, value) }
      #expect(asked.values == [2, 3])
    }
    #expect(heard == [3])
  }

  @Test func postThroughAValueWithOptionsIsPlain() {
    let heard = center.collect(.number)
    center.post(.number.filter { _ in false }.latest.unique, 1)
    #expect(heard.values == [1])
  }

  @MainActor @Test func latestIsNeverInlineAndMakesABurstOneCall() async {
    center.observe(.number.latest.filter { $0 < 4000 }, owner: log) { $0.add($1) }
    center.observe(.ping, owner: log) { log, _ in log.add(-1) }
    for value in 0..<5000 { center.post(.number, value) }
    center.post(.ping)
    #expect(log.values.isEmpty)
    await center.flush()
    #expect(log.values == [3999, -1])
  }

  @Test(arguments: [false, true])
  func latestBehindABusyActorIsOneCall(isAsync: Bool) async {
    let worker = Worker()
    if isAsync {
      center.observe(.number.latest, owner: worker) { (me, value) async in me.log.add(value) }
    } else {
      center.observe(.number.latest, owner: worker) { $0.log.add($1) }
    }
    worker.queue.suspend()
    for value in 1...1000 { center.post(.number, value) }
    worker.queue.resume()
    await center.flush()
    #expect(worker.log.values == [1000])
  }

  @Test func nonisolatedLatestRunsInTheBackground() async {
    let (entered, proceed) = (Gate(), Gate())
    center.observe(.number.latest, owner: log) {
      entered.open()
      proceed.block()
      $0.add($1)
    }
    center.post(.number, 1)
    await entered.wait()
    for value in 2...5 { center.post(.number, value) }
    proceed.open()
    await center.flush()
    #expect(log.values == [1, 5])
  }

  @Test func bufferedDropsAndFreesTheOldestAndCountsThem() async {
    let freed = Log<String>()
    let topic = NotifyTopic<(Int, Probe)>(name: "pair")
    center.observe(topic.buffered(newest: 3), owner: log, on: .queue(queue)) { $0.add($1.0) }
    let heard = await heardAfterBurst {
      for value in 1...10 { center.post(topic, (value, Probe("freed", log: freed))) }
      #expect(freed.values.count == 7)
      #expect(center.summary.contains("3 waiting in its line, 7 dropped"))
    }
    #expect(heard == [8, 9, 10])
  }

  @Test func racingPostersNeverLoseTheNewest() async {
    center.observe(.number.buffered(newest: 2), owner: log, on: .background) { $0.add($1) }
    for round in 1...50 {
      await race(3) { _ in for _ in 0..<50 { center.post(.number, 0) } }
      center.post(.number, round)
      await center.flush()
      #expect(log.take().last == round)
    }
  }

  static let coalescing = [
    NotifyTopic.state.latest, .state.buffered(newest: 1), .state.debounced(for: .seconds(3600)),
  ]

  @Test(arguments: coalescing)
  func coalescingWithOnceAndAReplayGivesTheNewest(topic: NotifyTopic<Int>) async {
    center.post(.state, 1)
    let heard = await heardAfterBurst {
      center.observe(topic, once: true, owner: log, on: .queue(queue)) { $0.add($1) }
      center.post(.state, 2)
    }
    #expect(heard == [2])
    #expect(center.observerCount(for: .state) == 0)
  }

  @Test(arguments: coalescing)
  func coalescingWithASenderHearsTheBridge(topic: NotifyTopic<Int>) async {
    let (foundation, sender) = (NotificationCenter(), NSObject())
    let center = NotifyCenter(bridging: foundation)
    center.observe(topic, from: sender, owner: log, on: .queue(queue)) { $0.add($1) }
    queue.suspend()
    for value in 1...3 {
      foundation.post(
        name: .init("state"),
        object: value < 3 ? sender : nil,
        userInfo: [NotifyEvent.dataKey: value]
      )
    }
    queue.resume()
    await center.flush()
    #expect(log.values == [2])
  }

  @Test(arguments: coalescing, [false, true])
  func coalescedCallEndsWithItsObservation(topic: NotifyTopic<Int>, byDeath: Bool) async {
    let owner = Holder(Probe())
    let token = center.observe(topic, owner: owner.object, on: .queue(queue)) { log.add($1) }
    #expect(await heardAfterBurst { center.post(.state, 1) } == [1])
    let heard = await heardAfterBurst {
      center.post(.state, 2)
      if byDeath { owner.drop() } else { token.cancel() }
    }
    // A debounced call, and no other, keeps its owner alive.
    #expect(heard == (byDeath && topic.options?.value.buffering.debounce != nil ? [2] : []))
  }

  @Test func uniqueReplacesOnlyTheSameOwnersObservationFromTheSameLine() {
    let (other, sender) = (Log<Int>(), Probe())
    func appear(_ owner: Log<Int>, round: Int, from sender: AnyObject? = nil) -> ObserverToken {
      center.observe(.number.unique, from: sender, owner: owner) { $0.add(10 * round + $1) }
    }
    let tokens = [
      appear(log, round: 1, from: sender), appear(log, round: 2), appear(log, round: 3),
      appear(other, round: 4),
    ]
    center.observe(.number.unique, owner: log) { $0.add($1) }
    center.post(.number, 1, from: sender)
    #expect([log.values, other.values] == [[31, 1], [41]])
    #expect(tokens.map(\.isActive) == [false, false, true, true])
  }

  @Test func uniqueDoesNotReplaceAGroupThatHasItsTopic() {
    func appear(_ topic: NotifyTopic<some Sendable>, _ mark: Int) {
      center.observe(topic.unique, owner: log) { log, _ in log.add(mark) }
    }
    appear(.anyOf(.number, .ping), 1)
    appear(.number, 2)
    center.post(.number, 0)
    center.post(.ping)
    #expect(log.values == [1, 2, 1])
  }

  @Test func onceGroupIsNotCountedDuringItsCall() async {
    let token = center.observe(.anyOf(.number, .ping).latest, once: true) { [center, log] _ in
      log.add(center.observerCount(for: .number))
    }
    center.post(.ping)
    await center.flush()
    #expect(log.values == [0] && !token.isActive)
  }

  @Test func anyOfIsOneObservationThatBridgesEachName() {
    let (foundation, names) = (NotificationCenter(), Log<String>())
    let center = NotifyCenter(bridging: foundation)
    let large = NotifyTopic.number.filter { $0 > 1 }
    center.post(.state, 1)
    let token = center.observe(
      .anyOf(.ping, .state, large, .named(Notification.Name.other), .ping)
    ) {
      names.add($0.name)
    }
    center.post(.ping)
    for value in 1...2 { center.post(.number, value) }
    foundation.post(name: .other, object: nil)
    #expect(center.observerCount(for: .ping) == 1)
    token.cancel()
    center.post(.ping)
    #expect(names.values == ["state", "ping", "number", "other"])
    #expect(center.summary == "No observers.")
  }

  @Test func anyOfSharesOnceLatestUniqueAndItsSender() async {
    let (sender, both) = (Probe(), NotifyTopic.anyOf(.number, .other))
    center.observe(both, once: true, owner: log) { $0.add(-($1.data as? Int ?? 0)) }
    for _ in 0..<2 {
      center.observe(both.latest.unique, from: sender, owner: log, on: .queue(queue)) {
        $0.add($1.data as? Int ?? 0)
      }
    }
    let heard = await heardAfterBurst {
      center.post(.number, 1, from: sender)
      center.post(.other, 2, from: sender)
      center.post(.number, 3)
    }
    #expect(heard == [-1, 2])
    #expect(center.observerCount(for: .number) == 1)
  }

  @Test func anyOfEndsWithItsOwnerAndFreesItsCaptures() async {
    let (owner, freed) = (Holder(Probe()), Log<String>())
    center.observe(.anyOf(.number, .other), owner: owner.object) {
      [probe = Probe("freed", log: freed)] _, _ in probe.keep()
    }
    #expect(center.observerCount(for: .other) == 1)
    owner.drop()
    await center.flush()
    #expect(freed.values == ["freed"])
  }

  @Test func streamsRecordingsAndNextHonourTheOptions() async throws {
    let center = Holder(NotifyCenter())
    let topic = NotifyTopic.number.filter { $0 < 5 }
    let streams = [topic.latest, topic.buffered(newest: 2), topic.debounced(for: .seconds(3600))]
      .map { center.object.stream($0) }
    let recordings = [topic, topic.buffered(newest: 3)].map { center.object.record($0) }
    let next = try await center.object.next(
      topic.latest,
      after: { for value in 1...6 { center.object.post(.number, value) } }
    )
    await center.object.flush()
    center.drop()
    var heard: [[Int]] = []
    for stream in streams { heard.append(await stream.reduce(into: []) { $0.append($1) }) }
    #expect(heard == [[4], [3, 4], [4]])
    #expect(recordings.map(\.values) == [[1, 2, 3, 4], [2, 3, 4]])
    #expect(next == 4)
  }

  @Test func optionThatCannotApplyIsRefused() async {
    let diagnostics = center.collectDiagnostics()
    let tokens = [
      center.observe(.number.unique) { _ in }, center.observe(.number.buffered(newest: 0)) { _ in },
      center.observe(.anyOf(.number.latest)) { _ in }, center.observe(.anyOf(.all)) { _ in },
      center.observe(.anyOf()) { _ in }, center.forward(.number.latest),
    ]
    for await _ in center.stream(.number.unique) { log.add(0) }
    for await _ in center.stream(.number.latest, buffering: .bufferingOldest(1)) { log.add(0) }
    await #expect(throws: CancellationError.self) { try await center.next(.number.unique) }
    center.observe("number", owner: log) { center.post(.anyOf(.other), $1) }
    center.post(.number, 1)
    #expect(!tokens.contains { $0.isActive })
    #expect(diagnostics.kinds == Array(repeating: .invalidArgument, count: 10))
  }

  @Test func anyOfTakesAFilterInPlaceAndAnyNumberOfTopics() {
    let few = center.record(.anyOf(.number.filter { $0 > 1 }, .ping))
    let many = center.record(
      .anyOf(
        .named("a"),
        .named("b"),
        .named("c"),
        .named("d"),
        .named("e"),
        .named("f"),
        .other,
        .state,
        .ping
      )
    )
    for value in 1...2 { center.post(.number, value) }
    center.post(.ping)
    #expect(few.values.map(\.description) == ["number: 2", "ping"])
    #expect(many.values.map(\.name) == ["ping"])
  }

  @Test func anyOfAppliesEachTopicsDecoder() {
    let starred = NotifyTopic<String>(decoding: .number) { $0.object as? String }
    let heard = center.record(.anyOf(starred, .ping).filter { $0.data as? String != "hidden" })
    center.post(starred, "typed")
    for object in ["old", "hidden", nil] {
      center.post(name: .number, object: object, userInfo: ["a": 1])
    }
    #expect(heard.values.map { $0.data as? String } == ["typed", "old"])
    #expect(heard.values.last?.userInfo?.count == 1)
  }
}
