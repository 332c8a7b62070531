import Foundation
import NotifyCore
import TestSupport
import Testing

/// A payload's key is its tens.
@Suite(.timeLimit(.minutes(2)), .watchdog) struct KeyTests {
  /// All have one hash, and each comparison posts.
  private struct AwkwardKey: Hashable {
    let value: Int
    let center: NotifyCenter

    static func == (left: Self, right: Self) -> Bool {
      left.center.post(.other, 0)
      return left.value == right.value
    }

    func hash(into hasher: inout Hasher) { center.post(.other, 0) }
  }

  private final class ObjectKey: Hashable, Sendable {
    let probe: Probe

    init(_ probe: Probe) { self.probe = probe }

    static func == (left: ObjectKey, right: ObjectKey) -> Bool { left === right }

    func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
  }

  private let clock = ManualClock()
  let center: NotifyCenter
  let log = Log<Int>()
  let queue = DispatchQueue(label: "test")
  let topic = NotifyTopic.number.per { $0 / 10 }

  init() { center = NotifyCenter(clock: clock) }

  func heard(afterMilliseconds milliseconds: Int = 0) async -> [Int] {
    clock.advance(milliseconds: milliseconds)
    return await onThread { queue.sync { log.take() } }
  }

  @Test(arguments: [(1, [21, 31, 13]), (2, [12, 21, 31, 13])])
  func eachKeyKeepsItsNewestInTheOrderOfTheirPosts(count: Int, expected: [Int]) async {
    let topic = count == 1 ? topic.latest : topic.buffered(newest: count)
    center.observe(topic, owner: log, on: .queue(queue)) { $0.add($1) }
    let (recording, stream) = (center.record(topic), center.stream(topic))
    queue.suspend()
    for value in [11, 12, 21, 31, 13] { center.post(.number, value) }
    queue.resume()
    #expect(await heard() == expected)
    #expect(recording.values == expected)
    #expect(await stream.prefix(expected.count).reduce(into: []) { $0.append($1) } == expected)
  }

  @Test func eachKeyIsDebouncedAlone() async {
    center.observe(topic.debounced(for: .milliseconds(100)), owner: log, on: .queue(queue)) {
      $0.add($1)
    }
    for value in [11, 21] { center.post(.number, value) }
    #expect(await heard(afterMilliseconds: 50).isEmpty)
    center.post(.number, 12)
    #expect(await heard(afterMilliseconds: 50) == [21])
    #expect(await heard(afterMilliseconds: 50) == [12])
  }

  @Test(arguments: [NotifyTopic.number, .state])
  func eachKeyIsThrottledAloneAndKeepsItsLastPost(base: NotifyTopic<Int>) async {
    let topic = base.throttled(for: .milliseconds(100)).per { $0 / 10 }
    center.observe(topic, owner: log, on: .queue(queue)) { $0.add($1) }
    for value in [11, 12, 19, 21] { center.post(base, value) }
    #expect(await heard() == [11, 21])
    #expect(await heard(afterMilliseconds: 100) == [19])
  }

  @Test func stickyKeyIsNotLostToAnothersNestedPost() async {
    let token = center.observe(.state, priority: .high) { if $0 == 19 { center.post(.state, 21) } }
    let topic = NotifyTopic.state.throttled(for: .milliseconds(100)).per { $0 / 10 }
    center.observe(topic, owner: log, on: .queue(queue)) { $0.add($1) }
    center.post(.state, 19)
    #expect(await heard() == [21, 19])
    token.cancel()
  }

  @MainActor @Test func capturesOfAKeyGoWithTheObservationThoughTheLineStillKnowsItsCall() {
    let freed = Log<String>()
    center.observe(.other, owner: log) { $0.add($1) }
    func observe(_ probe: Probe) -> ObserverToken {
      let topic = NotifyTopic.number.debounced(for: .seconds(1)).per { value in
        probe.keep()
        return value
      }
      return center.observe(topic, owner: log) { $0.add($1) }
    }
    let token = observe(Probe("captures", log: freed))
    blockingOnThread { for value in 1...2 { center.post(value == 1 ? .other : .number, value) } }
    token.flush()
    token.cancel()
    #expect(freed.values == ["captures"])
  }

  @Test func secondPerDividesTheKeysOfTheFirst() {
    let recording = center.record(topic.per { $0 % 2 }.latest)
    for value in [11, 12, 13, 21] { center.post(.number, value) }
    #expect(recording.values == [12, 13, 21])
  }

  @MainActor @Test func flushMakesAnAsyncHandlersKeysInTheOrderOfTheirPosts() async {
    center.observe(topic.debounced(for: .seconds(1)), owner: log) {
      await Task.yield()
      $0.add($1)
    }
    let values = (1...20).map { $0 * 10 }
    for value in values { center.post(.number, value) }
    await center.flush()
    #expect(log.values == values)
  }

  @MainActor @Test func busyKeyDoesNotStarveBehindAnAsyncHandlersOtherKeys() async throws {
    center.observe(topic.latest, owner: log) { log, value async in
      log.add(value)
      // Each time, the busy key goes behind the next one.
      if (10..<200).contains(value) {
        for value in [value + 10, 0] { center.post(.number, value) }
      }
    }
    center.post(.number, 10)
    try await center.waitUntilIdle()
    #expect(try #require(log.values.firstIndex(of: 0)) < 5)
  }

  @Test func busyKeyDoesNotStarveInAStream() async {
    var iterator = center.stream(topic.latest).makeAsyncIterator()
    for other in 1...5 {
      for value in [other * 10, 0] { center.post(.number, value) }
      log.add(await iterator.next() ?? -1)
    }
    #expect(log.values.contains(0))
  }

  @Test func keyedStreamEndsWithItsCenterAndItsObservationWithIt() async {
    let holder = Holder(NotifyCenter())
    _ = holder.object.stream(topic.latest)
    #expect(holder.object.observerCount(for: .number) == 0)
    let stream = holder.object.stream(topic.latest)
    for value in [11, 21] { holder.object.post(.number, value) }
    holder.drop()
    #expect(await stream.reduce(into: []) { $0.append($1) } == [11, 21])
  }

  @Test func keysAreHashedAndComparedUnderNoLock() async {
    center.observe(.other.latest, owner: log, on: .queue(queue)) { _, _ in }
    let topic = NotifyTopic.number.latest.per { AwkwardKey(value: $0 / 10, center: center) }
    center.observe(topic, owner: log, on: .queue(queue)) { $0.add($1) }
    queue.suspend()
    for value in [11, 21, 31, 22] { center.post(.number, value) }
    queue.resume()
    await center.flush()
    #expect(log.values == [11, 31, 22])
  }

  @Test(arguments: [false, true])
  func keyIsFreedWhenNothingWaitsOrIsTimed(isThrottled: Bool) async {
    let freed = Gate()
    let topic = NotifyTopic.number.per { _ in ObjectKey(Probe { _ in freed.open() }) }
    center.observe(
      isThrottled ? topic.throttled(for: .milliseconds(100)) : topic.latest,
      owner: log,
      on: .queue(queue)
    ) { $0.add($1) }
    center.post(.number, 1)
    #expect(await heard() == [1])
    clock.advance(milliseconds: 100)
    await freed.wait()
  }

  @Test func perWithNothingToApplyToIsRefused() {
    let diagnostics = center.collectDiagnostics()
    #expect(!center.observe(topic) { _ in }.isActive)
    #expect(!center.observe(.number.per(\.self).filter { $0 > 0 }) { _ in }.isActive)
    #expect(
      diagnostics.values.map { $0.description.contains("nothing to apply to") } == [true, true]
    )
  }
}
