import PriorityTasks
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2)), .watchdog) struct RunTests {
  @TaskLocal static var request = 0

  let center = NotifyCenter()
  let log = Log<String>()

  var tasks: TaskList<Int> { center.tasks(for: .number) }

  @Test func reportTellsWhatBecameOfEachTask() async {
    let (diagnostics, heard) = (center.collectDiagnostics(), center.collect(.number))
    tasks.add("ok") { _ in tasks.remove("removed") }
    tasks.add("removed") { _ in }
    tasks.add("fails") { (_) async throws in throw Failure() }
    tasks.add("async ok") { _ in await Task.yield() }
    tasks.add("stops", onFailure: .stop) { _ in throw Failure() }
    tasks.add("never") { _ in }
    let report = await tasks.run(1)
    #expect(report.completed == ["ok", "async ok"])
    #expect(report.skipped == ["removed", "never"])
    #expect(report.failures.map(\.name) == ["fails", "stops"])
    #expect(report.failures.allSatisfy { $0.error is Failure })
    #expect(diagnostics.values.isEmpty)
    #expect(heard.values.isEmpty)
  }

  @Test func taskOfAnotherPayloadTypeIsSkippedWithADiagnostic() async {
    let diagnostics = center.collectDiagnostics()
    center.tasks(for: NotifyTopic<Int>(name: "ping")).add("typed") { _ in }
    center.tasks(for: .ping).add("void") {}
    let report = await center.tasks(for: .ping).run()
    #expect(report.skipped == ["typed"])
    #expect(report.completed == ["void"])
    #expect(diagnostics.values.map(\.kind) == [.payloadMismatch])
  }

  @Test func runWorksInItsCallersTaskAndWaitsBehindNothing() async {
    let gate = Gate()
    tasks.add("a") { value in
      if value == 1 { await gate.wait() }
      log.add("\(value) in \(Self.request)")
    }
    await Self.$request.withValue(7) {
      center.post(.number, 1)
      await tasks.run(2)
    }
    gate.open()
    await center.flush()
    #expect(log.values == ["2 in 7", "1 in 0"])
  }

  @Test func cancellationReachesTheRunningTaskAndSkipsTheRest() async {
    let started = Gate()
    tasks.add("waits") { _ in
      started.open()
      _ = try await center.next(.other)
    }
    tasks.add("later") { _ in }
    let run = Task { await tasks.run(1) }
    await started.wait()
    run.cancel()
    let report = await run.value
    #expect(report.failures.map { $0.error is CancellationError } == [true])
    #expect(report.skipped == ["later"])
  }
}
