import Foundation
import NotifyCore
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2)), .watchdog) struct AsyncHandlerTests {
  @TaskLocal static var trace = 0

  let center = NotifyCenter()
  let log = Log<Int>()

  @Test func callsRunOneAtATimeInOrderAndHoldUpNobody() async {
    let (worker, otherIsDone) = (Worker(), Gate())
    center.observe(.number, owner: worker) { me, value in
      log.add(2 * value)
      await otherIsDone.wait()
      me.preconditionIsolated()
      log.add(2 * value + 1)
    }
    center.observe(.number, owner: worker) { if $1 == 99 { otherIsDone.open() } }
    for value in 0..<100 { center.post(.number, value) }
    await center.flush()
    #expect(log.values == Array(0..<200))
    withExtendedLifetime(worker) {}
  }

  @MainActor @Test func handlerInheritsTheMainActorAndIsNeverInline() async {
    var heard: [Int] = []
    let token = center.observe(.number) { value in
      heard.append(value)
      await Task.yield()
      MainActor.preconditionIsolated()
    }
    center.post(.number, 1)
    #expect(heard.isEmpty)
    await center.flush()
    #expect(heard == [1])
    token.cancel()
  }

  @Test func synchronousClosureStillPicksTheSynchronousMethodInAsyncCode() async {
    let token = center.observe(.number) { log.add($0) }
    center.observe(.number, owner: log) { $0.add($1) }
    center.post(.number, 1)
    #expect(log.values == [1, 1])
    token.cancel()
  }

  @Test func throwIsReportedWithTheHandlersLineAndLaterCallsRun() async {
    let diagnostics = center.collectDiagnostics()
    center.observe(.number, owner: log, fileID: "App.swift", line: 7) { log, value in
      if value == 1 { throw Failure() }
      log.add(value)
    }
    for value in 1...2 { center.post(.number, value) }
    await center.flush()
    #expect(log.values == [2])
    #expect(diagnostics.kinds == [.handlerFailed])
    #expect(diagnostics.values.allSatisfy { $0.description.contains("App.swift:7") })
  }

  @Test(arguments: [NotifyTopic.number, .number.buffered(newest: 5)], [false, true])
  func endingCancelsTheRunningCallQuietlyAndDropsTheRest(topic: NotifyTopic<Int>, once: Bool) async
  {
    let (diagnostics, started) = (center.collectDiagnostics(), Gate())
    center.observe(topic, once: once, owner: log) { log, value in
      log.add(value)
      started.open()
      _ = try await center.next(.other)
    }
    for value in 1...3 { center.post(.number, value) }
    await started.wait()
    center.removeObserver(log)
    await center.flush()
    #expect(log.values == [1])
    #expect(diagnostics.values.isEmpty)
  }

  @Test func ownerIsHeldOnlyDuringACall() async {
    let (owner, started, proceed) = (Holder(Probe { [log] _ in log.add(-1) }), Gate(), Gate())
    center.observe(.number, owner: owner.object) { _, value in
      started.open()
      await proceed.wait()
      log.add(value)
    }
    for value in 1...2 { center.post(.number, value) }
    await started.wait()
    owner.drop()
    proceed.open()
    await center.flush()
    #expect(log.values == [1, -1])
  }

  @Test func failingHandlerOnDiagnosticsDoesNotFeedItself() async throws {
    center.observe(.diagnostics, owner: log) { log, _ in
      log.add(0)
      throw Failure()
    }
    center.removeObserver("expected by a test")
    try await center.waitUntilIdle()
    #expect(log.values == [0])
  }

  @MainActor @Test(arguments: [false, true])
  func eachWaitingCallSeesItsOwnPostsTaskLocal(isPropagated: Bool) async {
    if isPropagated { center.propagate(Self.$trace) }
    let (worker, logs) = (Worker(), (0..<5).map { _ in Log<Int>() })
    center.observe(.number, owner: logs[0]) { log, _ in log.add(Self.trace) }
    center.observe(.number, owner: logs[1]) { (log, _) async in log.add(Self.trace) }
    center.observe(.number, owner: logs[2], on: .background) { log, _ in log.add(Self.trace) }
    center.observe(.number.buffered(newest: 5), owner: logs[3], on: .background) { log, _ in
      log.add(Self.trace)
    }
    center.observe(.number, owner: worker) { _, _ in logs[4].add(Self.trace) }
    blockingOnThread { for id in 1...2 { Self.$trace.withValue(id) { center.post(.number, 0) } } }
    await center.flush()
    #expect(logs.map(\.values) == Array(repeating: isPropagated ? [1, 2] : [0, 0], count: 5))
    withExtendedLifetime(worker) {}
  }

  @MainActor @Test func callThatAPostRunsEarlyKeepsItsOwnTaskLocal() {
    center.propagate(Self.$trace)
    center.observe(.number, owner: log) { log, _ in log.add(Self.trace) }
    blockingOnThread { center.post(.number, 0) }
    Self.$trace.withValue(7) {
      center.post(name: .number, object: nil, userInfo: [NotifyEvent.dataKey: 0])
    }
    #expect(log.values == [0, 7])
  }

  @Test func handlerThatEndsItsOwnObservationFinishesItsCall() async {
    let (heard, posted) = (Log<Int>(), Gate())
    center.observe(.number, owner: heard) { heard, value in
      await posted.wait()
      center.removeObserver(heard)
      try Task.checkCancellation()
      heard.add(value)
    }
    for value in 1...2 { center.post(.number, value) }
    posted.open()
    await center.flush()
    #expect(heard.values == [1])
  }
}
