import Foundation
import NotifyCore
import TestSupport
import Testing

/// One owner's calls start in the order of their posts, whatever the handlers' kinds and options.
@MainActor @Suite(.timeLimit(.minutes(2)), .watchdog) struct OwnerOrderTests {
  let center = NotifyCenter()
  let log = Log<Int>()

  @Test(arguments: [false, true])
  func asyncHandlerOnTheMainActorIsNotOvertaken(fromMain: Bool) async {
    center.observe(.number, owner: log) { log, value in
      log.add(value)
      await Task.yield()
    }
    center.observe(.other, owner: log) { $0.add($1) }
    for _ in 0..<100 {
      @Sendable func post() {
        center.post(.number, 1)
        center.post(.other, 2)
      }
      if fromMain { post() } else { blockingOnThread(post) }
      await center.flush()
      #expect(log.take() == [1, 2])
    }
  }

  @Test func asyncHandlersOfAnActorAreNotOvertaken() async {
    actor Plain {}
    let (owner, log) = (Plain(), log)
    let topics = (0..<20).map { NotifyTopic<Int>(name: "\($0)") }
    for (index, topic) in topics.enumerated() {
      if index % 3 == 2 {
        center.observe(topic, owner: owner) { log.add($1) }
      } else {
        center.observe(topic, owner: owner) { _, value in
          log.add(value)
          await Task.yield()
        }
      }
    }
    for _ in 0..<200 {
      for (index, topic) in topics.enumerated() { center.post(topic, index) }
      await center.flush()
      #expect(log.take() == Array(0..<20))
    }
    withExtendedLifetime(owner) {}
  }

  @Test func asyncCallBehindItsOwnHandlerHoldsUpNoOther() async {
    let (started, proceed) = (Gate(), Gate())
    center.observe(.number, owner: log) { log, value in
      log.add(value)
      started.open()
      await proceed.wait()
    }
    center.observe(.other, owner: log) { $0.add($1) }
    center.post(.number, 1)
    await started.wait()
    center.post(.number, 2)
    center.post(.other, 3)
    #expect(log.values == [1, 3])
    proceed.open()
    await center.flush()
    #expect(log.values == [1, 3, 2])
  }

  @Test(arguments: [NotifyTopic.number.latest, .number.buffered(newest: 1)])
  func keptPayloadHasItsOwnPostsPlace(topic: NotifyTopic<Int>) async {
    center.observe(topic, owner: log) { $0.add($1) }
    center.observe(.other, owner: log) { $0.add($1) }
    blockingOnThread {
      center.post(.number, 1)
      center.post(.other, 2)
      center.post(.number, 3)
    }
    center.post(.other, 4)
    await center.flush()
    #expect(log.values == [2, 3, 4])
  }

  @Test func replacingCannotStarveACall() async throws {
    center.observe(.number.latest, owner: log) { $0.add($1) }
    // Each call puts another ahead of the newest payload.
    center.observe(.other, owner: log, on: .queue(.main)) { [center] log, round in
      guard round < 100, log.values.isEmpty else { return }
      center.post(.other, round + 1)
      center.post(.number, round + 1)
    }
    center.post(.other, 0)
    center.post(.number, 0)
    try await center.waitUntilIdle()
    #expect(log.values.first ?? 100 <= 2)
  }

  @Test func flushWaitsForTheCallThatReplacedOneOfItsOwn() async {
    let queue = DispatchQueue(label: "test")
    center.observe(.number.latest, owner: log, on: .queue(queue)) { $0.add($1) }
    queue.suspend()
    center.post(.number, 1)
    // This can run only once `flush` has begun to wait.
    Task {
      center.post(.number, 2)
      for _ in 0..<200 { await NotifyCenter().flush() }
      log.add(0)
      queue.resume()
    }
    await center.flush()
    #expect(log.values == [0, 2])
  }

  @Test func debouncedCallsThatAFlushReleasesKeepPostOrderAndThenPriority() {
    for priority in (0..<20).shuffled() {
      let pause = Duration.seconds(3600 + priority % 3)
      center.observe(.number.debounced(for: pause), priority: .init(priority), owner: log) {
        log,
        _ in
        log.add(priority)
      }
    }
    center.observe(.other.debounced(for: .seconds(7200)), priority: .low, owner: log) { $0.add($1) }
    center.post(.other, 20)
    center.post(.number, 0)
    #expect(center.flush(blockingUntil: .distantFuture))
    #expect(log.values == (0...20).reversed())
  }
}
