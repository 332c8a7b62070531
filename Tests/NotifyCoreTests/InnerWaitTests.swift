import Foundation
import PriorityTasks
import TestSupport
import Testing

/// A wait from inside a handler or a task leaves out only what could not finish before it.
@Suite(.timeLimit(.minutes(2)), .watchdog) struct InnerWaitTests {
  let center = NotifyCenter()
  let log = Log<String>()
  let queue = DispatchQueue(label: "test")
  let edits = NotifyTopic.other.debounced(for: .seconds(3600))
  let diagnostics: Log<NotifyCenter.Diagnostic>

  init() { diagnostics = center.collectDiagnostics() }

  func flushBlocking() { log.add("flushed \(center.flush(blockingUntil: .now() + 60))") }

  @Test(arguments: [false, true], [false, true])
  func asyncCallCoversOthersAndNotThoseBehindIt(isTask: Bool, untilIdle: Bool) async {
    let (posted, finished) = (Gate(), Gate())
    center.observe(edits, owner: log) { log, _ in
      await Task.yield()
      log.add("saved")
    }
    @Sendable func wait(_ value: Int) async throws {
      await posted.wait()
      if untilIdle { try await center.waitUntilIdle() } else { await center.flush() }
      log.add("waited \(value)")
      if value == 2 { finished.open() }
    }
    if isTask {
      center.tasks(for: .number).add("wait", task: wait)
      center.tasks(for: .number).add("later") { _ in }
    } else {
      center.observe(.number, owner: log) { try await wait($1) }
    }
    center.post(.other, 0)
    for value in 1...2 { center.post(.number, value) }
    posted.open()
    // Not a flush, which would make the debounced call itself.
    await finished.wait()
    #expect(log.values == ["saved", "waited 1", "waited 2"])
    #expect(diagnostics.values.isEmpty)
  }

  @Test func callsThatFlushLeaveEachOtherOut() async {
    let (started, flushed) = ([Gate(), Gate(), Gate()], [Gate(), Gate(), Gate()])
    for index in 0..<3 {
      center.observe(.ping, owner: log) { log, _ in
        started[index].open()
        for gate in started { await gate.wait() }
        await center.flush()
        flushed[index].open()
        for gate in flushed { await gate.wait() }
        log.add("done")
      }
    }
    center.post(.ping)
    await center.flush()
    #expect(log.values.count == 3)
  }

  @Test func flushesOfTwoCentersDoNotWaitForEachOther() async {
    let (centers, posted) = ([center, NotifyCenter()], Gate())
    for index in 0..<2 {
      centers[index].observe(.ping, owner: log) { log, _ in
        await posted.wait()
        await centers[1 - index].flush()
        log.add("done")
      }
      centers[index].post(.ping)
    }
    posted.open()
    for center in centers { await center.flush() }
    #expect(log.values.count == 2)
  }

  @Test func flushLeavesOutACallThatAwaitsItAndNoOther() async {
    let (awaiting, proceed) = (Gate(), Gate())
    center.observe(.ping, owner: log) { log, _ in
      try await center.postAndWait(.other, 0)
      log.add("unrelated")
    }
    center.observe(.other, owner: log) { _, _ in
      awaiting.open()
      await proceed.wait()
    }
    center.observe(.ping, owner: log) { log, _ in
      await awaiting.wait()
      try await center.postAndWait(.number, 0)
      log.add("awaiting")
    }
    center.observe(.number, owner: log) { log, _ in
      await #expect(throws: NotifyCenter.TimeoutError.self) {
        try await center.waitUntilIdle(timeout: .milliseconds(5))
      }
      proceed.open()
      await center.flush()
      log.add("flushed")
    }
    center.post(.ping)
    await center.flush()
    #expect(log.values == ["unrelated", "flushed", "awaiting"])
  }

  enum Place: CaseIterable { case queue, actor, mainActor }

  @Test(arguments: Place.allCases)
  func blockingFlushMakesItsLanesDebouncedCallAndLeavesThoseBehindIt(place: Place) async {
    let (worker, posted, finished) = (Worker(), Gate(), Gate())
    func observe(_ topic: NotifyTopic<Int>, _ handler: @escaping @Sendable (Int) -> Void) {
      switch place {
      case .queue: center.observe(topic, owner: log, on: .queue(queue)) { handler($1) }
      case .actor: center.observe(topic, owner: worker) { handler($1) }
      case .mainActor: center.observe(topic, owner: log) { @MainActor in handler($1) }
      }
    }
    observe(edits) { _ in log.add("saved") }
    observe(.number) { value in
      posted.block()
      if value == 1 { center.post(.other, 0) }
      flushBlocking()
    }
    observe(.number) { value in
      log.add("behind \(value)")
      if value == 2 { finished.open() }
    }
    await onThread {
      for value in 1...2 { center.post(.number, value) }
      posted.open()
    }
    await finished.wait()
    #expect(log.values == ["saved", "flushed true", "behind 1", "flushed true", "behind 2"])
    withExtendedLifetime(worker) {}
  }

  @Test func blockingFlushCoversTheTasksThatItsPostHasQueued() async {
    let tasks = center.tasks(for: .ping)
    tasks.add("async", priority: .high) {
      await Task.yield()
      log.add("first")
    }
    tasks.add("plain", priority: .high) { log.add("second") }
    center.observe(.ping, owner: log) { _, _ in flushBlocking() }
    tasks.add("later", priority: .low) { log.add("later") }
    await onThread { center.post(.ping) }
    await center.flush()
    #expect(log.values == ["first", "second", "flushed true", "later"])
  }

  @Test(arguments: [false, true])
  func blockingFlushLeavesOutTheValuesThatRaceItsStickyCall(isTask: Bool) async {
    @Sendable func hear(_ value: Int) {
      if value == 1 { blockingOnThread { center.post(.state, 2) } }
      flushBlocking()
    }
    if isTask {
      center.tasks(for: .state).add("a", task: hear)
    } else {
      center.observe(.state, owner: log) { hear($1) }
    }
    await onThread { center.post(.state, 1) }
    await center.flush()
    #expect(log.values == ["flushed true", "flushed true"])
  }

  @Test func deinitOfAPayloadMayFlush() async {
    let topic = NotifyTopic<Probe>(name: "probe")
    center.observe(topic, owner: log, on: .queue(queue)) { _, _ in }
    queue.suspend()
    center.post(topic, Probe { _ in flushBlocking() })
    queue.resume()
    await center.flush()
    #expect(log.values == ["flushed true"])
  }

  @MainActor @Test func blockingFlushGivesUpOnAnAsyncCallThatNeedsItsActor() async {
    center.observe(edits, owner: log) { log, _ in
      await Task.yield()
      log.add("saved")
    }
    center.observe(.ping, owner: log) { log, _ in
      log.add("flushed \(center.flush(blockingUntil: .distantFuture))")
    }
    center.post(.other, 0)
    blockingOnThread { center.post(.ping) }
    await drainMainQueue()
    await center.flush()
    #expect(log.values == ["flushed false", "saved"])
  }

  @MainActor @Test func flushInAClosedScreensDeinitLeavesOutWhatIsBehindItsLastCall() async {
    let freed = Gate()
    let screen = Holder(
      Probe { _ in
        flushBlocking()
        freed.open()
      }
    )
    center.observe(.ping, owner: log) { log, _ in
      await Task.yield()
      log.add("pinged")
    }
    center.observe(.number.debounced(for: .milliseconds(1)), owner: screen.object) { _, _ in
      await Task.yield()
      center.post(.ping)
    }
    center.post(.number, 1)
    screen.drop()
    await freed.wait()
    await center.flush()
    #expect(log.values == ["flushed true", "pinged"])
  }

  @MainActor @Test func blockingFlushOutlastsAnotherThatIsStalled() async {
    let mainIsFlushing = DispatchSemaphore(value: 0)
    center.observe(edits, owner: log) { _, _ in await Task.yield() }
    center.observe(edits, owner: log) { _, _ in mainIsFlushing.signal() }
    center.observe(.ping, owner: log) { _, _ in _ = center.flush(blockingUntil: .distantFuture) }
    center.observe(.ping, owner: log, on: .queue(queue)) { _, _ in
      mainIsFlushing.wait()
      flushBlocking()
    }
    center.post(.other, 0)
    blockingOnThread { center.post(.ping) }
    await drainMainQueue()
    await center.flush()
    #expect(log.values == ["flushed true"])
  }
}
