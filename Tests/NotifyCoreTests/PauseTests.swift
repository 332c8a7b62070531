import Foundation
import PriorityTasks
import PubSub
import TestSupport
import Testing
import TypedObservers

private final class Participant: PubSubParticipant, Listening {
  let notifyCenter: NotifyCenter
  let log = Log<Int>()

  init(_ center: NotifyCenter) { notifyCenter = center }
}

private protocol Listening: AnyObject, Sendable {
  var log: Log<Int> { get }
}

@Suite(.timeLimit(.minutes(2)), .watchdog) struct PauseTests {
  private let clock = ManualClock()
  let center: NotifyCenter
  let log = Log<Int>()
  let queue = DispatchQueue(label: "test")

  init() { center = NotifyCenter(clock: clock) }

  @MainActor @Test func resumeRunsTheCallsInTheOrderOfTheirPostsAndThenByPriority() async throws {
    let stranger = center.collect(.number)
    center.observe(.number, owner: log) { $0.add($1) }
    center.observe(.number, priority: .high, owner: log, on: .postingThread) { $0.add(-$1) }
    center.observe(.other.latest, owner: log, on: .postingThread) { $0.add($1) }
    for _ in 0..<2 { center.pause(log) }
    center.post(.other, 10)
    blockingOnThread { center.post(.number, 1) }
    center.post(.other, 20)
    #expect(try await center.postAndWait(.number, 2).handledCount == 1)
    await center.flush()
    try await center.waitUntilIdle()
    #expect(log.values.isEmpty && stranger.values == [1, 2])
    #expect(center.summary.contains("paused with 2 waiting"))
    center.resume(log)
    #expect(log.take() == [-1, 1, 20, -2, 2])
    center.resume(log)
    center.post(.number, 3)
    #expect(log.values == [-3, 3])
    #expect(!center.summary.contains("paused"))
  }

  @MainActor @Test func callsFromBeforeThePauseGoOnAndStayAhead() async {
    center.observe(.number.latest, owner: log) { $0.add($1) }
    center.observe(.other, owner: log) { $0.add($1) }
    center.post(.number, 1)
    center.pause(log)
    center.post(.number, 2)
    await center.flush()
    #expect(log.take() == [1])
    center.resume(log)
    blockingOnThread { center.post(.other, 3) }
    center.pause(log)
    center.post(.other, 4)
    center.resume(log)
    #expect(log.values == [2, 3, 4])
  }

  @MainActor @Test func whatIsAsyncOrBelongsElsewhereIsQueued() async {
    let elsewhere = Log<Int>()
    center.observe(.number, owner: log) { $0.add($1) }
    center.observe(.other, owner: log) { log, value async in log.add(value) }
    center.observe(.number, owner: log, on: .queue(queue)) { elsewhere.add($1) }
    center.pause(log)
    queue.suspend()
    for (topic, value) in [(NotifyTopic.number, 1), (.other, 2), (.number, 3)] {
      center.post(topic, value)
    }
    center.resume(log)
    #expect(log.values == [1] && elsewhere.values.isEmpty)
    queue.resume()
    await center.flush()
    #expect(log.values == [1, 2, 3] && elsewhere.values == [1, 3])
  }

  @Test func actorCatchesUpBeforeResumeReturns() async {
    let worker = Worker()
    center.observe(.number, owner: worker) { $0.log.add($1) }
    center.pause(worker)
    for value in 1...2 { center.post(.number, value) }
    func resume(_ worker: isolated Worker) -> [Int] {
      center.resume(worker)
      return worker.log.values
    }
    #expect(await resume(worker) == [1, 2])
  }

  @Test(arguments: [
    (NotifyTopic.number.latest, [4]), (.number.buffered(newest: 2), [3, 4]),
    (.number.throttled(for: .seconds(1)), [4]), (.number.latest.per { $0 % 2 }, [3, 4]),
    (.number.or(.other).latest, [4]), (.state.buffered(newest: 3), [2, 3, 4]),
  ])
  func optionsBoundTheCalls(topic: NotifyTopic<Int>, expected: [Int]) {
    center.observe(topic, owner: log) { $0.add($1) }
    center.pause(log)
    for value in 1...4 { for topic in [NotifyTopic.number, .state] { center.post(topic, value) } }
    center.resume(log)
    #expect(log.values == expected)
  }

  @MainActor @Test func throttleHoldsAcrossAShortPause() async {
    center.observe(.number.throttled(for: .seconds(1)), owner: log) { $0.add($1) }
    center.post(.number, 1)
    await center.flush()
    center.pause(log)
    center.post(.number, 2)
    center.resume(log)
    #expect(log.values == [1])
    clock.advance(milliseconds: 1000)
    await drainMainQueue()
    #expect(log.values == [1, 2])
  }

  @Test func observersThatAreAddedInThePauseWaitToo() async {
    center.post(.state, 1)
    center.pause(log)
    await center.flush()
    center.observe(.state, owner: log) { $0.add($1) }
    center.observe(.number, once: true, owner: log) { $0.add($1) }
    for value in 2...3 { center.post(.number, value) }
    #expect(log.values.isEmpty)
    center.resume(log)
    #expect(log.values == [1, 2])
    #expect(center.observerCount(for: .number) == 0)
  }

  @Test func onlyObserversAndSubscriptionsArePaused() async {
    let owner = Participant(center)
    owner.subscribe(.number) { owner, _ in owner.log.add(0) }
    center.observe(.number.debounced(for: .seconds(1)), owner: owner) { owner, _ in owner.log.add(1)
    }
    center.tasks(for: .number).add("task", owner: owner) { owner, _ in owner.log.add(2) }
    center.addObserver(owner, name: .number, object: nil) { owner, _ in owner.log.add(3) }
    center.addObserver(owner, for: Listening.self)
    center.pause(owner)
    center.post(.number, 1)
    center.notify(Listening.self) { $0.log.add(4) }
    await center.flush()
    #expect(owner.log.take().sorted() == [1, 2, 3, 4])
    center.resume(owner)
    #expect(owner.log.values == [0])
  }

  @Test func pausedCallsKeepNeitherTheirOwnerNorTheirCenter() async {
    let (freed, owner) = (Log<String>(), Holder(Participant(center)))
    weak let weakOwner = owner.object
    owner.object.subscribe("changed") { _, _ in }
    center.pause(owner.object)
    owner.object.publish("changed", data: Probe("first", log: freed))
    owner.drop()
    #expect(weakOwner == nil)
    await center.flush()
    #expect(freed.take() == ["first"])

    let other = Holder(NotifyCenter())
    other.object.observe(NotifyTopic<Probe>(name: "probe"), owner: log) { _, _ in }
    other.object.pause(log)
    other.object.post(NotifyTopic(name: "probe"), Probe("second", log: freed))
    other.drop()
    #expect(freed.values == ["second"])
  }

  @Test(arguments: [false, true], [false, true])
  func senderIsNotKeptAndItsLastPostStillComes(isEncoded: Bool, isReleased: Bool) async {
    let (sender, events) = (Holder(Probe()), Log<NotifyEvent>())
    weak let weakSender = sender.object
    let encoded = NotifyTopic<Int>(decoding: .number) { _ in
      nil
    } encoding: { _, _ in
    }
    center.observe("number", from: sender.object, owner: events, on: .queue(queue)) { $0.add($1) }
    center.pause(events)
    center.post(isEncoded ? encoded : .number, 1, from: sender.object)
    if isReleased { sender.drop() }
    #expect((weakSender == nil) == isReleased)
    await center.flush()
    center.resume(events)
    await center.flush()
    #expect(events.values.map { $0.data as? Int } == [1])
    #expect(events.values.first?.sender as? Probe === weakSender)
    #expect(center.observerCount(for: .number) == (isReleased ? 0 : 1))
    withExtendedLifetime(sender) {}
  }

  @MainActor @Test func cancellingFreesThePausedPayloadsWhereTheyBelong() async {
    let (freed, topic) = (Log<String>(), MainActorTopic<Probe>(name: "probe"))
    let token = center.observe(topic, owner: log) { log, _ in log.add(0) }
    center.pause(log)
    center.post(topic, Probe(reportingPlaceTo: freed))
    blockingOnThread { token.cancel() }
    await center.flush()
    #expect(freed.values == ["main"])
    center.resume(log)
    #expect(log.values.isEmpty)
  }

  @MainActor @Test(arguments: [false, true])
  func replacementJudgesThePausedCallsAndItsEndDropsThem(isCancelled: Bool) {
    func observe(above limit: Int) -> ObserverToken {
      center.observe(.number.filter { $0 > limit }.unique, owner: log) { $0.add($1) }
    }
    _ = observe(above: 0)
    center.pause(log)
    for value in 1...2 { center.post(.number, value) }
    let token = observe(above: 1)
    if isCancelled { token.cancel() }
    center.resume(log)
    #expect(log.values == (isCancelled ? [] : [2]))
  }

  @Test func postFromAnotherThreadStaysBehindTheCallsThatResumeIsMaking() async {
    center.observe(.number, owner: log) { log, value in
      if value == 1 { blockingOnThread { center.post(.number, 3) } }
      log.add(value)
    }
    center.pause(log)
    for value in 1...2 { center.post(.number, value) }
    await onThread { center.resume(log) }
    await center.flush()
    #expect(log.values == [1, 2, 3])
  }

  @Test func optionsBoundThePostsThatComeWhileItCatchesUp() async {
    center.observe(.number.buffered(newest: 2), owner: log) { log, value in
      if value == 1 { blockingOnThread { for value in 2...100 { center.post(.number, value) } } }
      log.add(value)
    }
    center.pause(log)
    center.post(.number, 1)
    await onThread { center.resume(log) }
    await center.flush()
    #expect(log.values == [1, 99, 100])
  }

  @Test func resumedCallDoesNotJoinAStickyCallFromBeforeThePause() async {
    let (entered, proceed) = (Gate(), Gate())
    center.observe(.state, owner: log) { log, value in
      entered.open()
      if value == 1 { proceed.block() }
      log.add(value)
    }
    async let posted: Void = onThread { center.post(.state, 1) }
    await entered.wait()
    center.pause(log)
    center.post(.state, 2)
    center.resume(log)
    #expect(log.values.isEmpty)
    proceed.open()
    await posted
    await center.flush()
    #expect(log.values == [1, 2])
  }

  @Test func resumeOnAQueueRunsItsOwnCallsPastThoseOfOthers() async {
    let stranger = Log<Int>()
    for owner in [stranger, log] {
      center.observe(.number, owner: owner, on: .queue(queue)) { $0.add($1) }
    }
    await onThread {
      queue.sync {
        center.post(.number, 1)
        center.pause(log)
        center.post(.number, 2)
        center.resume(log)
        #expect(log.values == [1, 2] && stranger.values.isEmpty)
      }
    }
    await center.flush()
    #expect(stranger.values == [1, 2])
  }

  @MainActor @Test func postDoesNotOvertakeWhatWasResumedInsideIt() async {
    center.observe(.other, owner: log) { (_, _) async in }
    center.observe(.number, owner: log) { $0.add($1) }
    center.pause(log)
    blockingOnThread {
      center.post(.other, 0)
      center.post(.number, 1)
    }
    let token = center.observe(.number, priority: .high) { _ in center.resume(log) }
    center.post(.number, 2)
    await center.flush()
    #expect(log.values == [1, 2])
    token.cancel()
  }

  @Test(.enabled(if: addressesAreReused)) func reusedCellGetsNothingOfARowWhoseAddressTheNewOneHas()
    async throws
  {
    func configure(for row: Probe) {
      center.observe(.number.unique, from: row, owner: log) { $0.add($1) }
    }
    center.pause(log)
    let row = try #require(
      reincarnate {
        Probe()
      } register: { old in
        configure(for: old)
        center.post(.number, 1, from: old)
      }
    )
    configure(for: row)
    center.post(.number, 2, from: row)
    center.resume(log)
    #expect(log.values == [2])
  }

  @MainActor @Test func postsFromElsewhereToAMainActorFilterKeepTheirOrderAroundAPause() async {
    center.observe(MainActorTopic<Int>(name: "number").filter { $0 > 0 }, owner: log) { $0.add($1) }
    blockingOnThread { center.post(.number, 1) }
    center.pause(log)
    center.post(.number, 2)
    blockingOnThread { center.post(.number, 3) }
    center.post(.number, 4)
    await center.flush()
    #expect(log.values == [1])
    center.resume(log)
    #expect(log.values == [1, 2, 3, 4])
  }

  @Test func postThatRacesACancelLeavesNothingInThePause() async {
    let (topic, freed, tokens) = (
      NotifyTopic<Probe>(name: "probe"), Log<String>(), Log<ObserverToken>()
    )
    // A key is made just before the call is kept.
    let cancelling = topic.latest.per { _ in tokens.values[0].cancel() == () }
    tokens.add(center.observe(cancelling, owner: log) { _, _ in })
    center.pause(log)
    center.post(topic, Probe("payload", log: freed))
    #expect(freed.values == ["payload"])
  }

  @Test func onePostersOrderHoldsWhileAnotherThreadPausesAndResumes() async {
    let (queued, done) = (Log<Int>(), Log<Void>())
    center.observe(.number, owner: log) { $0.add($1) }
    center.observe(.number, owner: log, on: .queue(queue)) { queued.add($1) }
    await race(2) { index in
      guard index == 0 else {
        while done.values.isEmpty {
          for step in [center.pause, { center.resume($0) }] { step(log) }
        }
        return
      }
      for value in 0..<2_000 { center.post(.number, value) }
      done.add(())
    }
    await center.flush()
    #expect(log.values == Array(0..<2_000))
    #expect(queued.values == Array(0..<2_000))
  }

  @Test func handlerMayPauseResumeAndFlushWhileItCatchesUp() async {
    center.observe(.number, owner: log) { log, value in
      log.add(value)
      guard value == 1 else { return }
      log.add(center.flush(blockingUntil: .now() + 60) ? 0 : -1)
      center.pause(log)
      center.post(.number, 4)
      center.resume(log)
    }
    center.observe(.other.latest, owner: log) { $0.add($1) }
    center.pause(log)
    for value in 1...2 { center.post(.number, value) }
    center.post(.other, 3)
    await onThread { center.resume(log) }
    await center.flush()
    #expect(log.values.prefix(4) == [1, 0, 2, 3] && log.values.last == 4)
  }

  @MainActor @Test func resumeDoesNotEnterAHandlerFromItsOwnQueuedCall() async throws {
    center.observe(.number, owner: log) { log, value in
      if value == 1 {
        center.pause(log)
        center.post(.number, 2)
        center.resume(log)
      }
      log.add(value)
    }
    blockingOnThread { center.post(.number, 1) }
    try await center.waitUntilIdle()
    #expect(log.values == [1, 2])
  }

  @Test func errorsAndMisuseAreReported() {
    let diagnostics = center.collectDiagnostics()
    let token = center.observe(.number, owner: log) { _, _ in throw Failure() }
    center.pause(token)
    center.pause(log)
    for value in 0..<10_000 { center.post(.number, value) }
    #expect(diagnostics.take().map(\.kind) == [.invalidArgument, .backlog])
    center.resume(log)
    #expect(diagnostics.kinds == Array(repeating: .handlerFailed, count: 10_000))
  }
}
