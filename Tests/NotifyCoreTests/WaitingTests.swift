import Foundation
import NotifyCore
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2)), .watchdog) struct WaitingTests {
  let center = NotifyCenter()
  let log = Log<Int>()
  let queue = DispatchQueue(label: "test")

  @Test(arguments: [NotifyTopic.number, .state])
  func postAndWaitCoversItsOwnCallsAndNoOthers(topic: NotifyTopic<Int>) async throws {
    let (worker, diagnostics) = (Worker(), center.collectDiagnostics())
    center.observe(.other, owner: log, on: .queue(queue)) { _, _ in }
    center.observe(topic, owner: log) { $0.add($1) }
    center.observe(topic, owner: log, on: .background) { $0.add($1) }
    center.observe(topic.latest, owner: worker) { log.add($1) }
    center.observe(topic.filter { _ in false }, owner: log) { $0.add($1) }
    center.observe(topic, owner: log) { _, _ in
      center.post(.other, 0)
      throw Failure()
    }
    queue.suspend()
    defer { queue.resume() }
    let report = try await center.postAndWait(topic, 1)
    #expect(log.values == [1, 1, 1])
    #expect(report.handledCount == 4)
    #expect(report.failures.map { $0 is Failure } == [true])
    #expect(diagnostics.values.isEmpty)
    #expect(try await center.postAndWait(.ping).handledCount == 0)
    withExtendedLifetime(worker) {}
  }

  @MainActor
  @Test(arguments: [
    NotifyTopic.number.latest, .number.buffered(newest: 1), .number.debounced(for: .seconds(3600)),
  ])
  func postAndWaitGetsTheResultOfTheCallThatReplacedItsOwn(topic: NotifyTopic<Int>) async throws {
    let (diagnostics, posts) = (center.collectDiagnostics(), center.record(.number))
    center.observe(topic, owner: log, on: .queue(queue)) { log, value in
      log.add(value)
      throw Failure()
    }
    queue.suspend()
    let waits = (1...2).map { value in Task { try await center.postAndWait(.number, value) } }
    while posts.values.count < 2 { await drainMainQueue() }
    center.post(.number, 3)
    queue.resume()
    await center.flush()
    for wait in waits {
      let report = try await wait.value
      // The recording has handled it too.
      #expect(report.handledCount == 2 && report.failures.count == 1)
    }
    #expect(log.values == [3])
    #expect(diagnostics.values.isEmpty)
  }

  @Test func timeoutEndsPostAndWaitAndLosesNoCallOrError() async throws {
    let diagnostics = center.collectDiagnostics()
    #expect(try await center.postAndWait(.ping, timeout: .zero).handledCount == 0)
    center.observe(.number, owner: log, on: .queue(queue)) { _, _ in throw Failure() }
    queue.suspend()
    let error = await #expect(throws: NotifyCenter.TimeoutError.self) {
      try await center.postAndWait(.number, 1, timeout: .milliseconds(1))
    }
    #expect(error?.topicName == "number")
    queue.resume()
    #expect(try await center.postAndWait(.number, 2, timeout: .seconds(3600)).failures.count == 1)
    #expect(diagnostics.kinds == [.handlerFailed])
  }

  @Test func cancellingPostAndWaitEndsTheWaitAndLosesNoCallOrError() async {
    let (started, proceed, diagnostics) = (Gate(), Gate(), center.collectDiagnostics())
    center.observe(.number, owner: log) { log, value in
      started.open()
      await proceed.wait()
      log.add(Task.isCancelled ? -1 : value)
      throw Failure()
    }
    let waiter = Task { try await center.postAndWait(.number, 1) }
    await started.wait()
    waiter.cancel()
    await #expect(throws: CancellationError.self) { try await waiter.value }
    proceed.open()
    await center.flush()
    #expect(log.values == [1])
    #expect(diagnostics.kinds == [.handlerFailed])
  }

  @Test(arguments: [false, true])
  func postAndWaitLeavesOutACallThatWaitsForTheCaller(throughAnother: Bool) async throws {
    let diagnostics = center.collectDiagnostics()
    center.observe(.number, owner: log) { log, value in
      if value == 1 { try await center.postAndWait(throughAnother ? .other : .number, 2) }
      log.add(value)
    }
    center.observe(.other, owner: log) { try await center.postAndWait(.number, $1) }
    center.post(.number, 1)
    try await center.waitUntilIdle()
    #expect(log.values == [1, 2])
    #expect(diagnostics.kinds == [.invalidArgument])
  }

  @Test func nextAfterHearsAReplyThatComesAtOnce() async throws {
    center.observe(.number, owner: log) { center.post(.other, $1 + 1) }
    #expect(
      try await center.next(.other, timeout: .seconds(3600), after: { center.post(.number, 1) })
        == 2
    )
    let picked = try await center.next(
      .other,
      after: {
        await Task.yield()
        for value in 1...3 { center.post(.number, value) }
      },
      where: { $0 > 2 }
    )
    #expect(picked == 3)
    await #expect(throws: Failure.self) {
      try await center.next(.other, after: { throw Failure() })
    }
    #expect(center.observerCount(for: .other) == 0)
  }

  @Test func nextNeverReturnsAPostMadeAfterItsDeadline() async {
    await #expect(throws: NotifyCenter.TimeoutError.self) {
      try await center.next(.number, timeout: .zero, after: { center.post(.number, 1) })
    }
  }

  @Test func nextTimesOutThoughItsPredicateNeverRunsOutOfPosts() async {
    await #expect(throws: NotifyCenter.TimeoutError.self) {
      try await center.next(
        .number,
        timeout: .milliseconds(5),
        after: { center.post(.number, 0) },
        where: { _ in
          center.post(.number, 0)
          return false
        }
      )
    }
  }

  @Test func waitUntilIdleFollowsAChainOverTwoActors() async throws {
    let workers = [Worker(), Worker()]
    center.observe(.number, owner: workers[0]) { center.post(.other, $1 + 1) }
    center.observe(.other, owner: workers[1]) { $1 < 100 ? center.post(.number, $1) : log.add($1) }
    center.post(.number, 0)
    try await center.waitUntilIdle(timeout: .seconds(3600))
    #expect(log.values == [100])
    try await center.waitUntilIdle(timeout: nil)
    withExtendedLifetime(workers) {}
  }

  @MainActor @Test func waitUntilIdleThrowsWhenOutOfTimeOrCancelled() async {
    center.observe(.number, owner: log, on: .queue(queue)) { $0.add($1) }
    queue.suspend()
    defer { queue.resume() }
    center.post(.number, 1)
    await #expect(throws: NotifyCenter.TimeoutError.self) {
      try await center.waitUntilIdle(timeout: .milliseconds(1))
    }
    let waiter = Task { try await center.waitUntilIdle() }
    await drainMainQueue()
    waiter.cancel()
    await #expect(throws: CancellationError.self) { try await waiter.value }
  }

  @MainActor @Test func blockingFlushRunsMainActorCallsAndSaysWhetherItFinished() {
    center.observe(.number, owner: log) { $0.add($1) }
    center.observe(.number.latest, owner: log) { $0.add(10 * $1) }
    center.observe(.number, owner: log, on: .queue(queue)) { _, _ in }
    queue.suspend()
    blockingOnThread { center.post(.number, 1) }
    #expect(!center.flush(blockingUntil: .now() + .milliseconds(1)))
    queue.resume()
    #expect(center.flush(blockingUntil: .distantFuture))
    #expect(log.values == [1, 10])
  }

  @MainActor @Test func blockingFlushInATaskRunsSynchronousCallsPastAsyncOnesAndFails() async {
    center.observe(.number, owner: log) { log, value async in log.add(value) }
    center.observe(.other, owner: log) { $0.add($1) }
    center.post(.number, 1)
    center.post(.other, 2)
    // On a busy machine, the time may be up before it has run anything.
    repeat {
      #expect(!center.flush(blockingUntil: .now() + .milliseconds(1)))
    } while log.values.isEmpty
    #expect(log.values == [2])
    await center.flush()
    #expect(log.values == [2, 1])
  }

  @Test func recordingIsFilledAtThePostAndEndsWhenItIsReleased() {
    let sender = Probe()
    var recording: NotifyCenter.Recording<Int>? = center.record(.number, from: sender)
    center.post(.number, 1, from: sender)
    center.post(.number, 2)
    #expect(recording?.values == [1])
    recording = nil
    #expect(center.observerCount(for: .number) == 0)
    withExtendedLifetime(sender) {}
  }

  @Test func twoHandlersThatAwaitEachOtherDoNotHang() async throws {
    let (diagnostics, started) = (center.collectDiagnostics(), [Gate(), Gate()])
    let topics = [NotifyTopic.number, .other]
    for index in 0..<2 {
      center.observe(topics[index], owner: log) { log, value in
        started[index].open()
        await started[1 - index].wait()
        if value == 1 { try await center.postAndWait(topics[1 - index], 2) }
        log.add(value)
      }
    }
    for topic in topics { center.post(topic, 1) }
    try await center.waitUntilIdle()
    #expect(log.values.sorted() == [1, 1, 2, 2])
    #expect(diagnostics.kinds == [.invalidArgument])
  }

  @MainActor @Test func flushDoesNotWaitOutADebounceThatAHandlerAwaits() async {
    center.observe(.other.debounced(for: .seconds(3600)), owner: log) { $0.add($1) }
    center.observe(.number, owner: log) { try await center.postAndWait(.other, $1) }
    center.post(.number, 1)
    await center.flush()
    #expect(log.values == [1])
  }

  @Test func manyOverlappingFlushesAllReturnWithTheDeadFreed() async {
    let (living, freed) = ((0..<2000).map { _ in Probe() }, Log<String>())
    for owner in living { center.observe(.ping, owner: owner) { _, _ in } }
    let counts = await withTaskGroup { group in
      for index in living.indices {
        group.addTask {
          center.observe(.ping, owner: Probe()) { [probe = Probe("\(index)", log: freed)] _, _ in
            probe.keep()
          }
          await center.flush()
          return freed.values.count { $0 == "\(index)" }
        }
      }
      return await group.reduce(into: []) { $0.append($1) }
    }
    #expect(counts == Array(repeating: 1, count: 2000))
    withExtendedLifetime(living) {}
  }

  @Test func eachOfOverlappingFlushesReturnsAfterItsSweep() async {
    await race(4) { _ in
      for _ in 0..<2000 {
        let freed = Log<String>()
        center.observe(.ping, owner: Probe()) { [probe = Probe("freed", log: freed)] _, _ in
          probe.keep()
        }
        center.flush(blockingUntil: .distantFuture)
        if freed.values.isEmpty { log.add(1) }
      }
    }
    #expect(log.values.isEmpty)
  }
}
