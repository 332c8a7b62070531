import Foundation
import PriorityTasks
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2)), .watchdog) struct TaskListTests {
  let center = NotifyCenter()
  let log = Log<String>()

  var tasks: TaskList<Int> { center.tasks(for: .number) }

  func add(
    _ name: String,
    _ priority: NotifyCenter.Priority = .normal,
    logging label: String? = nil
  ) {
    tasks.add(name, priority: priority) { log.add("\(label ?? name)\($0)") }
  }

  @Test func synchronousTasksRunByPriorityBeforePostReturns() {
    add("b")
    add("d", .low)
    add("a", .veryHigh)
    add("c")
    center.post(.number, 1)
    #expect(log.values == ["a1", "b1", "c1", "d1"])
    #expect(tasks.names == ["a", "b", "c", "d"])
    #expect(center.tasks(for: "number").names == tasks.names)
    #expect(NotifyCenter().tasks(for: .number).names.isEmpty)
  }

  @Test func addingANameAgainReplacesItAndPutsItLast() {
    add("a")
    add("b")
    add("a", logging: "new")
    #expect(tasks.names == ["b", "a"])
    add("a", .high, logging: "newer")
    center.post(.number, 1)
    #expect(log.values == ["newer1", "b1"])
  }

  @Test func removalEndsTasksAndNothingElse() {
    let heard = center.collect(.number)
    for name in ["a", "b", "c"] { add(name) }
    tasks.remove("b")
    tasks.remove("unknown")
    #expect(["a", "b"].map(tasks.contains) == [true, false])
    center.post(.number, 1)
    tasks.removeAll()
    center.post(.number, 2)
    #expect(log.values == ["a1", "c1"])
    #expect(heard.values == [1, 2])
  }

  @Test func replacingAndRemovingReleaseCaptures() {
    for version in ["first", "second"] {
      tasks.add("a") { [probe = Probe(version, log: log)] _ in probe.keep() }
    }
    #expect(log.take() == ["first"])
    tasks.remove("a")
    #expect(log.take() == ["second"])
  }

  @Test func taskLastsAsLongAsItsOwner() {
    let owner = Holder(Probe())
    tasks.add("owned", owner: owner.object) { log.add("owned\($1)") }
    center.post(.number, 1)
    owner.drop()
    #expect(!tasks.contains("owned"))
    #expect(tasks.names.isEmpty)
    center.post(.number, 2)
    #expect(log.values == ["owned1"])
  }

  @Test func formerOwnerDoesNotEndTheReplacement() {
    let owner = Probe()
    tasks.add("a", owner: owner) { _, _ in }
    add("a")
    center.removeObserver(owner)
    #expect(tasks.names == ["a"])
  }

  @Test func postUnderWayRunsOneVersionOfAReplacedTaskAndNoneOfARemoved() {
    tasks.add("first", priority: .high) { _ in
      add("replaced", .veryHigh, logging: "new")
      add("gone")
      tasks.remove("gone")
      add("gone")
    }
    add("replaced", logging: "old")
    add("gone")
    center.post(.number, 1)
    #expect(log.values == ["new1"])
  }

  @Test(arguments: [false, true])
  func replacementRacingPostsRunsExactlyOneVersion(isAsync: Bool) async {
    let heard = Log<Int>()
    tasks.add("a") { heard.add($0) }
    await race(2) { index in
      for value in 0..<2000 {
        if index == 0 {
          center.post(.number, value)
        } else if isAsync, value % 2 == 0 {
          tasks.add("a") { (value) async in heard.add(value) }
        } else {
          tasks.add("a", priority: .init(rawValue: value % 3)) { heard.add($0) }
        }
      }
    }
    await center.flush()
    #expect(heard.values == Array(0..<2000))
  }

  @Test(arguments: [false, true], [TaskFailurePolicy.continue, .stop])
  func failureIsReportedAndStopSkipsOnlyThatPostsTasks(
    inBackground: Bool,
    policy: TaskFailurePolicy
  ) async {
    let diagnostics = center.collectDiagnostics()
    if inBackground { tasks.add("async") { _ in await Task.yield() } }
    tasks.add("fails", onFailure: policy) { if $0 == 1 { throw Failure() } }
    add("later")
    let heard = center.collect(.number)
    center.post(.number, 1)
    center.post(.number, 2)
    await center.flush()
    #expect(log.values == (policy == .stop ? ["later2"] : ["later1", "later2"]))
    #expect(heard.values == [1, 2])
    #expect(diagnostics.values.map(\.kind) == [.taskFailed])
    #expect(diagnostics.values.first?.description.contains("\"fails\" threw Failure()") == true)
  }

  @Test func stopInOneListLeavesTheWildcardListRunning() {
    let diagnostics = center.collectDiagnostics()
    tasks.add("fails", onFailure: .stop) { _ in throw Failure() }
    center.tasks(for: .all).add("audit") { log.add($0.name) }
    center.post(.number, 1)
    #expect(log.values == ["number"])
    #expect(diagnostics.values.count == 1)
  }

  @Test func tasksGetNoReplay() {
    center.post(.state, 1)
    center.tasks(for: .state).add("a") { log.add("\($0)") }
    center.post(.state, 2)
    #expect(log.values == ["2"])
  }

  @Test func summaryNamesTheTask() {
    add("refresh", .high)
    #expect(center.summary.hasPrefix("number\n  priority 100, task \"refresh\", \(#fileID):"))
  }

  @Test func taskCycleIsCutOnASmallStack() async {
    let diagnostics = center.collectDiagnostics()
    let sticky = NotifyTopic<Int>(name: "number", sticky: true)
    tasks.add("again", owner: log) { center.post(sticky, $1, from: $0) }
    await onThread(stackSize: smallStack) { center.post(.number, 1) }
    #expect(diagnostics.values.map(\.kind) == [.postCycle])
  }

  @Test func taskHearsASystemNotification() throws {
    let (scratch, owner) = (try ScratchDefaults(), Probe())
    let id = ObjectIdentifier(scratch.defaults)
    NotifyCenter.default.tasks(for: .named(UserDefaults.didChangeNotification))
      .add("reload", owner: owner) { _, event in
        if (event.sender as? UserDefaults).map(ObjectIdentifier.init) == id { log.add("reload") }
      }
    scratch.change()
    #expect(log.values == ["reload"])
    withExtendedLifetime((scratch, owner)) {}
  }
}
