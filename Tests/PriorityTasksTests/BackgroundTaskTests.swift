import Foundation
import PriorityTasks
import TestSupport
import Testing

private actor Cart {
  var items: [String] = []

  func add(to tasks: TaskList<Int>, log: Log<String>) {
    tasks.add("actor", owner: self) { me, _ in
      me.preconditionIsolated()
      log.add("actor")
    }
    tasks.add("async actor", owner: self) { me, _ in
      await Task.yield()
      me.preconditionIsolated()
      log.add("async actor")
    }
  }

  func postThenRemove(on center: NotifyCenter) {
    center.tasks(for: .number).add("a", owner: self) { me, _ in me.items.append("ran") }
    center.post(.number, 1)
    center.tasks(for: .number).remove("a")
  }

  func observeThenAddTask(on center: NotifyCenter) {
    center.observe(.number, owner: self) { $0.items.append("observer \($1)") }
    center.tasks(for: .number).add("a", owner: self) { $0.items.append("task \($1)") }
  }
}

@Suite(.timeLimit(.minutes(2)), .watchdog) struct BackgroundTaskTests {
  let center = NotifyCenter()
  let log = Log<String>()
  let gate = Gate()

  var tasks: TaskList<Int> { center.tasks(for: .number) }

  @Test func restFollowInTheBackgroundAndLaterPostsWaitTheirTurn() async {
    tasks.add("a") { log.add("a\($0)") }
    tasks.add("b") { value in
      await gate.wait()
      log.add("b\(value)")
    }
    tasks.add("c") { log.add("c\($0)") }
    let heard = center.collect(.number)
    center.post(.number, 1)
    center.post(.number, 2)
    #expect(log.take() == ["a1"])
    #expect(heard.values == [1, 2])
    gate.open()
    await center.flush()
    #expect(log.take() == ["b1", "c1", "a2", "b2", "c2"])

    tasks.remove("b")
    center.post(.number, 3)
    #expect(log.take() == ["a3", "c3"])
  }

  @Test func postsThatPileUpBehindAStalledTaskAreReportedOnceAndAllRun() async {
    let diagnostics = center.collectDiagnostics()
    tasks.add("stalled") { value in
      if value == 0 { await gate.wait() }
      log.add("run")
    }
    for value in 0..<9_999 { center.post(.number, value) }
    #expect(diagnostics.values.isEmpty)
    for _ in 0..<3 { center.post(.number, 1) }
    #expect(diagnostics.kinds == [.backlog])
    gate.open()
    await center.flush()
    #expect(log.values.count == 10_002)
  }

  @Test func errorThatPostAndWaitTakesIsNotReported() async throws {
    let diagnostics = center.collectDiagnostics()
    tasks.add("inline") { _ in throw Failure() }
    tasks.add("async") { _ in
      await Task.yield()
      throw Failure()
    }
    #expect(try await center.postAndWait(.number, 1).failures.count == 2)
    #expect(diagnostics.values.isEmpty)
  }

  @Test func postNestedInALaterObserverWaitsItsTurnToo() async {
    tasks.add("a") { (value) async in log.add("a\(value)") }
    center.observe(.number, owner: log) { if $1 == 1 { center.post(.number, 2) } }
    tasks.add("b") { log.add("b\($0)") }
    center.post(.number, 1)
    await center.flush()
    #expect(log.values == ["a1", "b1", "a2", "b2"])
  }

  @MainActor @Test func everyKindOfTaskKeepsItsPlaceAndItsActor() async {
    let (cart, owner) = (Cart(), Probe())
    tasks.add("main") { _ in log.add("main") }
    await cart.add(to: tasks, log: log)
    tasks.add("main again", owner: owner) { _, _ in
      MainActor.preconditionIsolated()
      log.add("main again")
    }
    tasks.add("async main", owner: owner) { _, _ in
      await Task.yield()
      MainActor.preconditionIsolated()
      log.add("async main")
    }
    center.post(.number, 1)
    #expect(log.values.first == "main")
    await center.flush()
    #expect(log.take() == tasks.names)

    blockingOnThread { center.post(.number, 2) }
    #expect(log.values.isEmpty)
    await center.flush()
    #expect(log.take() == tasks.names)
    withExtendedLifetime((cart, owner)) {}
  }

  @Test func waitingPostRunsTheReplacementAndSkipsTheRemoved() async {
    tasks.add("wait", priority: .high) { _ in await gate.wait() }
    tasks.add("a") { [probe = Probe("old released", log: log)] _ in probe.keep() }
    tasks.add("b") { _ in log.add("b") }
    center.post(.number, 1)
    center.tasks(for: "number").add("a") { log.add("new \($0.data as? Int ?? 0)") }
    tasks.remove("b")
    gate.open()
    await center.flush()
    #expect(log.values == ["old released", "new 1"])
  }

  @Test func taskRemovedOnItsActorDoesNotRun() async {
    let cart = Cart()
    await cart.postThenRemove(on: center)
    await center.flush()
    #expect(await cart.items.isEmpty)
    await cart.observeThenAddTask(on: center)
    center.post(.number, 2)
    await center.flush()
    #expect(await cart.items == ["observer 2", "task 2"])
  }

  @Test func taskDoesNotOvertakeCallsQueuedForItsActor() async {
    let cart = Cart()
    await cart.observeThenAddTask(on: center)
    for value in 0..<300 {
      center.post(.number, value)
      await center.flush()
    }
    #expect(await cart.items == (0..<300).flatMap { ["observer \($0)", "task \($0)"] })
  }

  @Test func backgroundTaskDecodesOnThePostingThread() async {
    let topic = NotifyTopic<Int>(decoding: .number) {
      log.add("decoded")
      return $0.userInfo?["id"] as? Int
    }
    center.tasks(for: topic).add("a") { value in
      await gate.wait()
      log.add("ran \(value)")
    }
    for id in 1...2 { center.post(name: .number, object: nil, userInfo: ["id": id]) }
    #expect(log.take() == ["decoded", "decoded"])
    gate.open()
    await center.flush()
    #expect(log.values == ["ran 1", "ran 2"])
  }

  @Test func failingTaskOnDiagnosticsDoesNotFeedItself() async {
    center.tasks(for: .diagnostics).add("expected by a test") { (_) async throws in
      log.add("ran")
      throw Failure()
    }
    center.removeObserver(7)
    for _ in 0..<2 { await center.flush() }
    #expect(log.values == ["ran"])
  }

  @Test func flushFromABackgroundTaskDoesNotWaitForIt() async {
    let diagnostics = center.collectDiagnostics()
    tasks.add("a") { _ in
      await center.flush()
      log.add("returned")
    }
    center.post(.number, 1)
    await center.flush()
    #expect(log.values == ["returned"])
    #expect(diagnostics.values.isEmpty)
  }
}
