import Foundation
import PriorityTasks
import TestSupport
import Testing

/// Tasks among main-actor observers, and their timeouts, cancellation and options.
@Suite(.timeLimit(.minutes(2)), .watchdog) struct TaskControlTests {
  @TaskLocal static var trace = 0

  let center = NotifyCenter()
  let log = Log<String>()

  var tasks: TaskList<Int> { center.tasks(for: .number) }

  /// Returns only when its task is cancelled.
  func hang() async throws { _ = try await center.next(.other) }

  @MainActor @Test(arguments: [false, true])
  func mainActorTasksKeepTheirPriorityAmongObservers(fromMain: Bool) async {
    let nonisolated: @Sendable (Int) -> Void = { [log] in log.add("between\($0)") }
    tasks.add("load", priority: .veryHigh, owner: log) { $0.add("load\($1)") }
    center.observe(.number, priority: .high, owner: log) { $0.add("check\($1)") }
    tasks.add("between", task: nonisolated)
    tasks.add("sort") { log.add("sort\($0)") }
    center.observe(.number, priority: .low, owner: log) { $0.add("draw\($1)") }
    for _ in 0..<50 {
      @Sendable func post() { for value in 1...2 { center.post(.number, value) } }
      if fromMain { post() } else { blockingOnThread(post) }
      await center.flush()
      #expect(
        log.take()
          == (1...2).flatMap { value in
            ["load", "check", "between", "sort", "draw"].map { "\($0)\(value)" }
          }
      )
    }
  }

  @MainActor @Test func mainActorTaskAfterANonisolatedOneKeepsItsPriorityInABurst() async {
    tasks.add(
      "first",
      task: { @Sendable [log] (value: Int) in log.add("first\(value)") } as @Sendable (Int) -> Void
    )
    tasks.add("load") { log.add("load\($0)") }
    center.observe(.number, priority: .low, owner: log) { $0.add("draw\($1)") }
    blockingOnThread { for value in 1...3 { center.post(.number, value) } }
    await center.flush()
    #expect(log.values == (1...3).flatMap { ["first\($0)", "load\($0)", "draw\($0)"] })
  }

  @MainActor @Test func mainActorPostQueuesBehindItsOwnersWaitingTask() async {
    tasks.add("load", priority: .high, owner: log) { $0.add("load\($1)") }
    center.observe(.number, owner: log) { $0.add("draw\($1)") }
    blockingOnThread { center.post(.number, 1) }
    center.post(.number, 2)
    #expect(log.values.isEmpty)
    await center.flush()
    #expect(log.values == ["load1", "draw1", "load2", "draw2"])
  }

  @MainActor @Test func blockingFlushRunsAMainActorTaskThatFollowsABackgroundOne() {
    let upload: @Sendable (Int) async -> Void = { [log] _ in log.add("upload") }
    tasks.add("upload", task: upload)
    tasks.add("save") { _ in log.add("save") }
    center.post(.number, 1)
    #expect(center.flush(blockingUntil: .distantFuture))
    #expect(log.values == ["upload", "save"])
  }

  @Test(arguments: [false, true])
  func taskOnAStickyTopicSkipsAnOlderValue(isAsync: Bool) async {
    center.observe(.state, owner: log) { if $1 == 1 { center.post(.state, 2) } }
    if isAsync {
      center.tasks(for: .state).add("a") { (value) async in log.add("\(value)") }
    } else {
      center.tasks(for: .state).add("a") { log.add("\($0)") }
    }
    center.post(.state, 1)
    await center.flush()
    #expect(log.values == ["2"])
  }

  @Test func backgroundTaskHasItsPostersPriorityAndTaskLocal() async {
    center.propagate(Self.$trace)
    tasks.add("a", timeout: .seconds(3600)) { _ in
      log.add("\(Self.trace) \(Task.currentPriority >= .high)")
    }
    let posted = Gate()
    Task.detached(priority: .high) {
      Self.$trace.withValue(7) { center.post(.number, 1) }
      posted.open()
    }
    await posted.wait()
    await center.flush()
    #expect(log.values == ["7 true"])
  }

  @Test func taskThatPassesItsTimeoutIsCancelledAndTheNextWaitsForIt() async throws {
    tasks.add("hangs", timeout: .milliseconds(50)) { _ in
      try? await hang()
      log.add("returned")
    }
    tasks.add("next") { _ in log.add("next") }
    let report = try await center.postAndWait(.number, 1)
    #expect(log.take() == ["returned", "next"])
    #expect(report.handledCount == 2)
    #expect(
      report.failures.map { "\($0)" } == [
        "Task \"hangs\" of \"number\" took longer than 0.05 seconds."
      ]
    )
    #expect(await tasks.run(1).failures.map { $0.error is NotifyCenter.TimeoutError } == [true])
  }

  @Test func cancelPendingRunsCancelsTheRunningTaskAndSkipsWaitingPosts() async {
    let (started, diagnostics) = (Gate(), center.collectDiagnostics())
    tasks.add("first") { value in
      log.add("first\(value) \(Task.isCancelled)")
      started.open()
      if value == 1 { try await hang() }
    }
    tasks.add("second") { log.add("second\($0)") }
    for value in 1...3 { center.post(.number, value) }
    await started.wait()
    #expect(center.summary.contains("task \"first\", running, 2 waiting"))
    tasks.cancelPendingRuns()
    center.post(.number, 4)
    await center.flush()
    #expect(log.values == ["first1 false", "first4 false", "second4"])
    #expect(diagnostics.values.isEmpty)
  }

  @Test func replacingAnotherLivingOwnersTaskIsReported() {
    let (diagnostics, first, second) = (center.collectDiagnostics(), Probe(), Holder(Probe()))
    for _ in 0..<2 { tasks.add("save", owner: first) { _, _ in } }
    #expect(diagnostics.values.isEmpty)
    tasks.add("save", owner: second.object) { _, _ in }
    second.drop()
    tasks.add("save", owner: first) { _, _ in }
    #expect(diagnostics.kinds == [.taskReplaced])
  }

  @Test func taskHonoursAFilterAndRefusesOtherOptions() async {
    let diagnostics = center.collectDiagnostics()
    let filtered = center.tasks(for: .number.filter { $0 > 1 })
    filtered.add("inline") { log.add("inline\($0)") }
    filtered.add("async") { (value) async in log.add("async\(value)") }
    for topic in [NotifyTopic.number.latest, .number.unique] {
      center.tasks(for: topic).add("refused") { _ in }
    }
    for value in 1...2 { center.post(.number, value) }
    await center.flush()
    #expect(log.values == ["inline2", "async2"])
    #expect(await tasks.run(1).skipped == ["inline", "async"])
    #expect(diagnostics.kinds == [.invalidArgument, .invalidArgument])
  }

  @MainActor @Test func mainActorTasksCapturesAreFreedOnTheMainActor() async {
    tasks.add("a") { [probe = Probe(reportingPlaceTo: log)] _ in probe.keep() }
    blockingOnThread { tasks.removeAll() }
    await center.flush()
    #expect(log.values == ["main"])
  }

  @Test func slowCancellationHandlerHoldsUpNoOtherTimer() async {
    let (entered, proceed, debounced) = (Gate(), Gate(), Gate())
    tasks.add("slow to stop", timeout: .milliseconds(50)) { _ in
      await withTaskCancellationHandler {
        await proceed.wait()
      } onCancel: {
        entered.open()
        proceed.block()
      }
    }
    let diagnostics = center.collectDiagnostics()
    center.post(.number, 1)
    await entered.wait()
    let other = NotifyCenter()
    other.observe(.ping.debounced(for: .milliseconds(1)), owner: log) { _, _ in debounced.open() }
    other.post(.ping)
    await debounced.wait()
    await #expect(throws: NotifyCenter.TimeoutError.self) {
      try await other.next(.other, timeout: .milliseconds(1))
    }
    proceed.open()
    await center.flush()
    #expect(diagnostics.kinds == [.taskFailed])
  }

  @MainActor @Test func taskBehindAnEarlierTaskHoldsUpNoObserverOfItsOwner() async {
    let proceed = Gate()
    tasks.add("wait") { _ in await proceed.wait() }
    tasks.add("save", owner: log) { log, _ in log.add("save") }
    center.observe(.other, owner: log) { log, _ in log.add("observer") }
    center.post(.number, 1)
    center.post(.other, 1)
    #expect(log.values == ["observer"])
    proceed.open()
    await center.flush()
    #expect(log.values == ["observer", "save"])
  }

  @MainActor @Test func asyncTaskStartsAheadOfItsOwnersLaterCalls() async {
    tasks.add("open", timeout: .seconds(3600), owner: log) { log, _ in log.add("opened") }
    center.observe(.other, owner: log) { log, _ in log.add("closed") }
    center.post(.number, 1)
    center.post(.other, 1)
    await center.flush()
    #expect(log.values == ["opened", "closed"])
  }

  @MainActor @Test func longListThatMixesAsyncAndMainActorTasksRunsInOrder() async throws {
    let save: @Sendable (Int) async -> Void = { [log] _ in log.add("save") }
    for index in 0..<2000 {
      tasks.add("save \(index)", task: save)
      tasks.add("show \(index)") { _ in log.add("show") }
    }
    #expect(try await center.postAndWait(.number, 1).handledCount == 4000)
    #expect(log.values == (0..<2000).flatMap { _ in ["save", "show"] })
  }

  @MainActor @Test func screenThatIsAnAsyncTasksPayloadIsFreedOnTheMainActor() async {
    let (topic, proceed) = (NotifyTopic<Probe>(name: "closed"), Gate())
    let elsewhere: @Sendable (Probe) async -> Void = { _ in await proceed.wait() }
    center.tasks(for: topic).add("here") { _ in await proceed.wait() }
    center.tasks(for: topic).add("elsewhere", task: elsewhere)
    for _ in 0..<20 {
      let screen = Probe(reportingPlaceTo: log)
      center.observe(.ping, owner: screen) { _, _ in }
      center.post(topic, screen)
    }
    proceed.open()
    await center.flush()
    #expect(log.values == Array(repeating: "main", count: 20))
  }

  @Test func replacedTaskKeepsItsPostsPlaceAmongItsOwnersCalls() async {
    let worker = Worker()
    center.tasks(for: .number).add("a", owner: worker) { worker, _ in worker.log.add(0) }
    center.observe(.other, owner: worker) { $0.log.add($1) }
    worker.queue.suspend()
    center.post(.number, 1)
    center.post(.other, 2)
    center.tasks(for: .number).add("a", owner: worker) { $0.log.add($1) }
    worker.queue.resume()
    await center.flush()
    #expect(worker.log.values == [1, 2])
  }

  @Test func taskThatCancelsItsListFinishesAndTheRestAreSkipped() async {
    let (tasks, steps) = (center.tasks(for: .ping), Log<String>())
    tasks.add("log out") {
      await Task.yield()
      tasks.cancelPendingRuns()
      steps.add(Task.isCancelled ? "cancelled" : "finished")
    }
    tasks.add("later") { steps.add("later") }
    center.post(.ping)
    await center.flush()
    tasks.removeAll()
    #expect(steps.values == ["finished"])
  }
}
