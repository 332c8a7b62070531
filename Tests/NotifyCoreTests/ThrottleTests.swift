import Foundation
import NotifyCore
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2)), .watchdog) struct ThrottleTests {
  private let clock = ManualClock()
  let center: NotifyCenter
  let log = Log<Int>()
  let queue = DispatchQueue(label: "test")
  let topic = NotifyTopic.number.throttled(for: .milliseconds(100))

  init() { center = NotifyCenter(clock: clock) }

  func heard(afterMilliseconds milliseconds: Int = 0) async -> [Int] {
    clock.advance(milliseconds: milliseconds)
    return await onThread { queue.sync { log.take() } }
  }

  @Test func firstCallComesAtOnceAndThenOneInEachIntervalWithTheNewestPayload() async {
    center.observe(topic, owner: log, on: .queue(queue)) { $0.add($1) }
    for burst in [0, 10] {
      for value in 1...3 { center.post(.number, burst + value) }
      #expect(await heard() == [burst + 1])
      #expect(await heard(afterMilliseconds: 99).isEmpty)
      #expect(await heard(afterMilliseconds: 1) == [burst + 3])
      center.post(.number, burst + 4)
      #expect(await heard(afterMilliseconds: 99).isEmpty)
      #expect(await heard(afterMilliseconds: 1) == [burst + 4])
      #expect(await heard(afterMilliseconds: 100).isEmpty)
    }
  }

  @MainActor @Test func noCallIsInsideThePostAndAFlushMakesTheFirstAndTheLast() async {
    center.observe(topic, owner: log) { $0.add($1) }
    for value in 1...100 { center.post(.number, value) }
    #expect(log.values.isEmpty)
    await center.flush()
    #expect(log.values == [1, 100])
  }

  @Test func busyQueueGetsTheNewestPayloadAndNoTwoCallsTogether() async {
    center.observe(topic, owner: log, on: .queue(queue)) { $0.add($1) }
    queue.suspend()
    for value in 1...5 {
      clock.advance(milliseconds: 100)
      center.post(.number, value)
    }
    clock.advance(milliseconds: 190)
    queue.resume()
    #expect(await heard() == [5])
    center.post(.number, 6)
    #expect(await heard(afterMilliseconds: 99).isEmpty)
    #expect(await heard(afterMilliseconds: 1) == [6])
  }

  @Test func waitingCallDoesNotKeepItsOwner() async {
    let owner = Holder(Probe())
    weak let weakOwner = owner.object
    center.observe(topic, owner: owner.object, on: .queue(queue)) { log.add($1) }
    for value in 1...2 { center.post(.number, value) }
    #expect(await heard() == [1])
    owner.drop()
    #expect(weakOwner == nil)
    #expect(await heard(afterMilliseconds: 100).isEmpty)
  }

  @Test func replacementMakesTheLastCallAndStartsAfresh() async {
    func observe(sign: Int) {
      center.observe(topic.unique, owner: log, on: .queue(queue)) { $0.add(sign * $1) }
    }
    observe(sign: 1)
    for value in 1...2 { center.post(.number, value) }
    observe(sign: -1)
    center.post(.number, 3)
    #expect(await heard() == [1, 2, -3])
  }

  @Test func debouncedCallWaitsForTheIntervalToo() async {
    center.observe(topic.debounced(for: .milliseconds(10)), owner: log, on: .queue(queue)) {
      $0.add($1)
    }
    center.post(.number, 1)
    #expect(await heard(afterMilliseconds: 9).isEmpty)
    #expect(await heard(afterMilliseconds: 1) == [1])
    center.post(.number, 2)
    #expect(await heard(afterMilliseconds: 99).isEmpty)
    #expect(await heard(afterMilliseconds: 1) == [2])
  }

  @MainActor @Test func blockingFlushInsideAQueuedCallKeepsTheOrder() async {
    center.observe(topic, owner: log) { $0.add($1) }
    center.observe(.ping.latest, owner: log) { _, _ in
      for value in 1...2 { center.post(.number, value) }
      center.flush(blockingUntil: .now() + 60)
    }
    center.post(.ping)
    await center.flush()
    #expect(log.values == [1, 2])
  }

  @Test func recordingIsThrottledToo() async {
    let recording = center.record(topic)
    for value in 1...3 { center.post(.number, value) }
    await center.flush()
    #expect(recording.values == [1, 3])
  }

  @Test(arguments: [
    NotifyTopic.number.throttled(for: .seconds(-1)), .number.debounced(for: .seconds(-1)),
    .number.debounced(for: .seconds(1), maxWait: .nanoseconds(-1)),
  ])
  func negativeTimeIsRefused(topic: NotifyTopic<Int>) {
    let diagnostics = center.collectDiagnostics()
    #expect(!center.observe(topic) { _ in }.isActive)
    #expect(diagnostics.kinds == [.invalidArgument])
    #expect(diagnostics.values.first?.description.contains("zero or more") == true)
  }
}
