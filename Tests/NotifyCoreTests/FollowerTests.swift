import Foundation
import PriorityTasks
import TestSupport
import Testing

@testable import NotifyCore

/// One queued call serves a post's consecutive observers on a queue, or its async tasks. Nobody can tell.
@Suite(.timeLimit(.minutes(2)), .watchdog) struct FollowerTests {
  let center = NotifyCenter()
  let log = Log<String>()
  let queue = DispatchQueue(label: "test")

  var tasks: TaskList<Int> { center.tasks(for: .number) }

  /// An async task that logs its name and the payload, after `body`.
  func addTask(
    _ name: String,
    onFailure: TaskFailurePolicy = .continue,
    _ body: @escaping @Sendable (Int) async throws -> Void = { _ in }
  ) {
    tasks.add(name, onFailure: onFailure) { [log] (value: Int) async throws in
      try await body(value)
      log.add("\(name)\(value)")
    }
  }

  @Test(arguments: [2, 17, 18, 40])
  func observersOnAQueueKeepTheirOrder(count: Int) async throws {
    for index in 0..<count {
      center.observe(.number, owner: log, on: .queue(queue)) { $0.add("\(index):\($1)") }
    }
    center.post(.number, 1)
    queue.async { log.add("block") }
    #expect(try await center.postAndWait(.number, 2).handledCount == count)
    let calls = (1...2).map { value in (0..<count).map { "\($0):\(value)" } }
    #expect(log.values == calls[0] + ["block"] + calls[1])
  }

  @Test(arguments: 0..<3)
  func observerThatIsCancelledWhileItsCallWaitsIsSkippedAlone(cancelled: Int) async {
    let tokens = (0..<3).map { index in
      center.observe(.number, on: .queue(queue)) { _ in log.add("\(index)") }
    }
    queue.suspend()
    center.post(.number, 1)
    tokens[cancelled].cancel()
    queue.resume()
    await center.flush()
    #expect(log.values == (0..<3).filter { $0 != cancelled }.map { "\($0)" })
    withExtendedLifetime(tokens) {}
  }

  @Test func handlerCanCancelTheNextOneAndFreeItsCaptures() async {
    let next = Log<ObserverToken>()
    center.observe(.number, owner: log, on: .queue(queue)) { log, _ in
      next.take().first?.cancel()
      log.add("first")
    }
    let token = center.observe(.number, on: .queue(queue)) { [probe = Probe("freed", log: log)] _ in
      probe.keep()
      log.add("second")
    }
    next.add(token)
    center.observe(.number, owner: log, on: .queue(queue)) { log, _ in log.add("third") }
    queue.suspend()
    center.post(.number, 1)
    queue.resume()
    await center.flush()
    #expect(log.values.filter { $0 != "freed" } == ["first", "third"])
    #expect(log.values.contains("freed"))
  }

  @Test func eachFailureOnAQueueIsReported() async throws {
    for index in 0..<4 {
      center.observe(.number, owner: log, on: .queue(queue)) { log, _ in
        if index % 2 == 1 { throw Failure() }
        log.add("\(index)")
      }
    }
    let report = try await center.postAndWait(.number, 1)
    #expect(report.handledCount == 4 && report.failures.count == 2)
    #expect(log.values == ["0", "2"])
  }

  @Test func callThatBecomesDueGoesBeforeALaterPostsFollowers() async throws {
    let clock = ManualClock()
    let center = NotifyCenter(Dispatcher(scheduler: Scheduler(clock: clock)))
    let (started, go) = (Gate(), Gate())
    center.observe(.other.debounced(for: .seconds(1)), owner: log, on: .queue(queue)) {
      $0.add("due\($1)")
    }
    center.observe(.number, owner: started, on: .queue(queue)) { started, _ in
      started.open()
      go.block()
    }
    for name in ["a", "b"] {
      center.observe(.number, owner: log, on: .queue(queue)) { $0.add("\(name)\($1)") }
    }
    center.post(.other, 1)
    async let report = center.postAndWait(.number, 2)
    await started.wait()
    center.post(.number, 3)
    clock.advance(milliseconds: 1000)
    go.open()
    #expect(try await report.handledCount == 3)
    await center.flush()
    #expect(log.values == ["due1", "a2", "b2", "a3", "b3"])
    #expect(!center.summary.contains("waiting"))
  }

  @MainActor @Test(arguments: [false, true])
  func removedOwnerThatIsThePayloadIsFreedOnTheMainActor(isTask: Bool) async {
    let (topic, go) = (NotifyTopic<Probe>(name: "probe"), Gate())
    func add(_ name: String, owner: some AnyObject & Sendable) {
      if isTask {
        center.tasks(for: topic).add(name, owner: owner) { @Sendable _, _ in await go.wait() }
      } else {
        center.observe(topic, owner: owner, on: .queue(queue)) { @Sendable _, _ in go.block() }
      }
    }
    add("first", owner: log)
    do {
      let screen = Probe(reportingPlaceTo: log)
      add("second", owner: screen)
      center.post(topic, screen)
      center.removeObserver(screen)
    }
    await drainMainQueue()
    go.open()
    await center.flush()
    await drainMainQueue()
    #expect(log.values == ["main"])
  }

  @Test(arguments: [false, true])
  func flushInAHandlerCoversTheFollowerOfAnotherFlusher(isTask: Bool) async {
    let (waiting, followerStarted, looked) = (Gate(), Gate(), Gate())
    if isTask {
      addTask("flusher") { [center] _ in
        await waiting.wait()
        await center.flush()
      }
      addTask("follower") { _ in
        followerStarted.open()
        await looked.wait()
      }
    } else {
      center.observe(.number, owner: log, on: .queue(queue)) { [center] _, _ in
        waiting.block()
        _ = center.flush(blockingUntil: .now())
      }
      center.observe(.number, owner: log, on: .queue(queue)) { _, _ in
        followerStarted.open()
        looked.block()
      }
    }
    let isOver = Log<Bool>()
    center.observe(.other, owner: isOver, on: .queue(.init(label: "other"))) { [center] isOver, _ in
      let wait = InnerWait(
        in: center.dispatcher.scheduler,
        behind: Obstacle.ofCaller(blockingThread: true)
      )
      waiting.open()
      followerStarted.block()
      isOver.add(wait.isOver)
      wait.end()
      looked.open()
    }
    center.post(.number, 1)
    center.post(.other, 1)
    await center.flush()
    #expect(isOver.values == [false])
  }

  @Test(arguments: [2, 17, 18, 40])
  func asyncTasksRunOneAfterAnother(count: Int) async {
    for index in 0..<count { addTask("\(index):") { _ in await Task.yield() } }
    for value in 1...3 { center.post(.number, value) }
    await center.flush()
    #expect(log.values == (1...3).flatMap { value in (0..<count).map { "\($0):\(value)" } })
  }

  @Test func taskThatCancelsItselfLeavesTheOthersUncancelled() async {
    addTask("a") { _ in withUnsafeCurrentTask { $0?.cancel() } }
    for name in ["b", "c"] { addTask(name) { _ in try Task.checkCancellation() } }
    for value in 1...2 { center.post(.number, value) }
    await center.flush()
    #expect(log.values == ["a1", "b1", "c1", "a2", "b2", "c2"])
  }

  @Test func failureStopsTheRestOfItsOwnPost() async throws {
    addTask("a")
    addTask("b", onFailure: .stop) { if $0 == 1 { throw Failure() } }
    addTask("c")
    #expect(try await center.postAndWait(.number, 1).failures.count == 1)
    #expect(try await center.postAndWait(.number, 2).handledCount == 3)
    #expect(log.values == ["a1", "a2", "b2", "c2"])
  }

  @Test(arguments: ["a", "b", "c", "ab", "bc", "abc"], [false, true])
  func waitingTasksAreRemovedOrReplacedInTheirPlaces(names: String, isReplaced: Bool) async {
    let (started, go) = (Gate(), Gate())
    for name in ["a", "b", "c"] {
      addTask(name) { value in
        guard name == "c", value == 0 else { return }
        started.open()
        await go.wait()
      }
    }
    center.post(.number, 0)
    await started.wait()
    center.post(.number, 1)
    for name in names.map(String.init) {
      if isReplaced {
        tasks.add(name) { [log] (value: Int) async in log.add("new \(name)\(value)") }
      } else {
        tasks.remove(name)
      }
    }
    go.open()
    await center.flush()
    let second = ["a", "b", "c"].compactMap {
      !names.contains($0) ? "\($0)1" : isReplaced ? "new \($0)1" : nil
    }
    #expect(log.values == ["a0", "b0", "c0"] + second)
  }

  @Test func runningTaskReplacesAllTheLaterOnes() async {
    addTask("a") { _ in for name in ["b", "c", "d"] { addTask(name) } }
    for name in ["b", "c", "d"] { addTask(name) { _ in throw Failure() } }
    center.post(.number, 1)
    await center.flush()
    #expect(log.values == ["a1", "b1", "c1", "d1"])
  }

  @Test func summaryShowsAQueuedTaskRunningAfterADirectRunHasEnded() async {
    let (started, go) = (Gate(), Gate())
    addTask("a") { value in
      guard value == 0 else { return }
      started.open()
      await go.wait()
    }
    center.post(.number, 0)
    await started.wait()
    _ = await tasks.run(1)
    #expect(center.summary.contains("running"))
    go.open()
    await center.flush()
    #expect(!center.summary.contains("running"))
  }

  /// The synchronous call comes first in the async one's task, and leaves a task behind.
  @MainActor @Test func asyncMainActorCallKeepsItsPlaceAmongBlocks() async {
    let clock = ManualClock()
    let center = NotifyCenter(Dispatcher(scheduler: Scheduler(clock: clock)))
    let (end, children) = (Gate(), Log<Task<Void, Never>>())
    center.observe(.other.debounced(for: .seconds(1)), owner: log) { log, _ in
      log.add("debounced")
      children.add(Task { await end.wait() })
    }
    center.observe(.number, owner: log) { (log, _) async in log.add("async") }
    center.post(.other, 1)
    center.post(.number, 2)
    DispatchQueue.main.async { log.add("block") }
    clock.advance(milliseconds: 1000)
    await center.flush()
    await drainMainQueue()
    #expect(log.values == ["debounced", "async", "block"])
    end.open()
    await children.values.first?.value
  }

  /// If it were taken for part of the running call, its wait would be refused.
  @Test(arguments: [false, true])
  func taskThatAHandlerLeftBehindIsNoPartOfLaterCalls(isSamePost: Bool) async throws {
    let diagnostics = center.collectDiagnostics()
    let (bothPosted, laterStarted, childPosted) = (Gate(), Gate(), Gate())
    let children = Log<Task<Int, any Error>>()
    @Sendable func holdUntilTheChildHasPosted() async {
      laterStarted.open()
      await childPosted.wait()
    }
    addTask("a") { [center] value in
      if value == 2, !isSamePost { await holdUntilTheChildHasPosted() }
      guard value == 1 else { return }
      await bothPosted.wait()
      children.add(
        Task {
          await laterStarted.wait()
          return try await center.postAndWait(.number, 3).handledCount
        }
      )
    }
    if isSamePost { addTask("b") { if $0 == 1 { await holdUntilTheChildHasPosted() } } }
    center.observe(.number, priority: .low, owner: childPosted) { if $1 == 3 { $0.open() } }
    for value in 1...2 { center.post(.number, value) }
    bothPosted.open()
    await laterStarted.wait()
    #expect(try await children.values.first?.value == (isSamePost ? 3 : 2))
    #expect(diagnostics.kinds.isEmpty)
  }

  @Test func consecutiveAsyncCallsShareATask() async {
    let (posted, ids) = (Gate(), Log<Int>())
    for name in ["a", "b"] {
      addTask(name) { _ in
        await posted.wait()
        ids.add(withUnsafeCurrentTask { $0?.hashValue ?? 0 })
      }
    }
    for value in 1...3 { center.post(.number, value) }
    posted.open()
    await center.flush()
    #expect(ids.values.count == 6 && Set(ids.values).count == 1)
  }
}
