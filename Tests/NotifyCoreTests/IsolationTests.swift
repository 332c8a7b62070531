import Foundation
import PriorityTasks
import TestSupport
import Testing

private actor Account {
  var heard: [Int] = []
  var tokens: [ObserverToken] = []
  let released = Gate()

  deinit { released.open() }

  func listen(to center: NotifyCenter) {
    center.observe(.number, owner: self) { me, value in
      me.assertIsolated()
      me.heard.append(value)
    }
  }

  func listenCapturingSelf(to center: NotifyCenter) -> ObserverToken {
    center.observe(.number) { value in
      self.preconditionIsolated()
      self.heard.append(value)
    }
  }

  func record(_ value: Int) {
    preconditionIsolated()
    heard.append(value)
  }

  func listenWithBoundMethods(to center: NotifyCenter) -> ObserverToken {
    center.tasks(for: .number).add("plain", task: record)
    center.tasks(for: .number).add("timed", timeout: .seconds(3600), task: self.record)
    return center.observe(.number, handler: self.record)
  }

  func listenWithoutSelf(to center: NotifyCenter, _ log: Log<Int>) {
    center.tasks(for: .number).add("closure") { log.add($0) }
    tokens = [center.observe(.number) { log.add($0) }, center.observe(.other, handler: log.add)]
  }

  func postThenCancel(on center: NotifyCenter, once: Bool) {
    center.observe(.number, once: once, owner: self) { me, value in me.heard.append(value) }
    center.post(.number, 1)
    center.removeObserver(self)
  }

  func postTwoTopics(on center: NotifyCenter) {
    center.observe(.other, owner: self) { me, value in me.heard.append(value) }
    for value in 0..<100 { center.post(value % 2 == 0 ? .number : .other, value) }
    heard.append(-1)
  }
}

@Suite(.timeLimit(.minutes(2)), .watchdog) struct IsolationTests {
  let center = NotifyCenter()
  let log = Log<String>()
  let owner = Probe()

  @Test func nonisolatedHandlerRunsOnThePostingThread() async {
    let threads = Log<ObjectIdentifier>()
    center.observe(.ping, owner: owner) { _, _ in threads.add(ObjectIdentifier(Thread.current)) }
    let matches = await onThread {
      center.post(.ping)
      return threads.values == [ObjectIdentifier(Thread.current)]
    }
    #expect(matches)
  }

  @Test func twoThreadsCanBeInOneNonisolatedHandlerAtOnce() async {
    center.observe(.number, owner: owner) { _, value in
      log.add("enter \(value)")
      if value == 1 { blockingOnThread { center.post(.number, 2) } }
      log.add("leave \(value)")
    }
    await onThread { center.post(.number, 1) }
    #expect(log.values == ["enter 1", "enter 2", "leave 2", "leave 1"])
  }

  @Test func actorOwnerHearsABurstInOrder() async {
    let account = Account()
    await account.listen(to: center)
    for value in 0..<5000 { center.post(.number, value) }
    await center.flush()
    #expect(await account.heard == Array(0..<5000))
  }

  @Test func closureThatCapturesItsActorRunsOnIt() async {
    let account = Account()
    let token = await account.listenCapturingSelf(to: center)
    center.post(.number, 1)
    await center.flush()
    #expect(await account.heard == [1])
    token.cancel()
  }

  @Test func oneActorHearsAllTopicsInOneOrderAndNeverInline() async {
    let account = Account()
    await account.listen(to: center)
    await account.postTwoTopics(on: center)
    await center.flush()
    #expect(await account.heard == Array(-1..<100))
  }

  @Test(arguments: [false, true])
  func handlerCancelledOnItsActorSkipsItsQueuedCall(once: Bool) async {
    let account = Account()
    await account.postThenCancel(on: center, once: once)
    await center.flush()
    #expect(await account.heard.isEmpty)
    await account.listen(to: center)
    center.post(.number, 2)
    await center.flush()
    #expect(await account.heard == [2])
  }

  @Test func idleActorIsNotKeptAlive() async {
    let account = Holder(Account())
    await account.object.listen(to: center)
    center.post(.number, 1)
    await center.flush()
    #expect(await account.object.heard == [1])
    let released = account.object.released
    account.drop()
    await released.wait()
    #expect(center.observerCount(for: .number) == 0)
  }

  @MainActor @Test func mainActorHandlerRunsInlineFromTheMainActor() async {
    await onThread {}
    var heard: [Int] = []
    center.observe(.number, owner: owner) { heard.append($1) }
    center.post(.number, 1)
    #expect(heard == [1])
  }

  @MainActor @Test func backgroundPostDoesNotWaitForTheMainActor() async {
    var heard: [Int] = []
    center.observe(.number, owner: owner) { _, value in
      MainActor.preconditionIsolated()
      heard.append(value)
    }
    blockingOnThread { center.post(.number, 1) }
    #expect(heard.isEmpty)
    await center.flush()
    #expect(heard == [1])
  }

  @MainActor @Test func finishedOnMainDoesNotOvertakeStartedInTheBackground() async {
    center.observe(.number, owner: owner) { _, _ in log.add("started") }
    center.observe(.other, owner: owner) { _, _ in log.add("finished") }
    blockingOnThread { center.post(.number, 0) }
    center.post(.other, 0)
    #expect(log.values.isEmpty)
    await center.flush()
    #expect(log.values == ["started", "finished"])
  }

  @MainActor @Test(arguments: [false, true])
  func postFromAWaitingCallNestsAheadOfThoseStillWaiting(catchesUpInline: Bool) async {
    var heard: [Int] = []
    center.observe(.number, owner: owner) { _, value in
      heard.append(value)
      if value == 1 { center.post(.number, 10) }
    }
    blockingOnThread { for value in 1...2 { center.post(.number, value) } }
    if !catchesUpInline { await center.flush() }
    center.post(name: .number, object: nil, userInfo: [NotifyEvent.dataKey: 3])
    #expect(heard == [1, 10, 2, 3])
  }

  @MainActor @Test func waitingCallMayCancelTheHandlerThatCaughtUp() {
    center.observe("number", owner: owner) { owner, event in
      log.add("\(event.data as? Int ?? 0)")
      center.removeObserver(owner)
    }
    blockingOnThread { center.post(.number, 1) }
    center.post(name: .number, object: nil)
    #expect(log.values == ["1"])
  }

  @MainActor @Test func callsQueuedDuringAMainActorPostComeAfterAllOfIt() async {
    center.observe(.number, owner: owner) { _, value in
      log.add("a\(value)")
      if value == 1 { blockingOnThread { center.post(.number, 2) } }
    }
    center.observe(.number, owner: owner) { log.add("b\($1)") }
    center.post(.number, 1)
    await center.flush()
    #expect(log.values == ["a1", "b1", "a2", "b2"])
  }

  @MainActor @Test func handlerThatThrowsStaysSynchronous() async throws {
    let (diagnostics, worker) = (center.collectDiagnostics(), Worker())
    let topic = MainActorTopic<Int>(name: "number")
    @Sendable func fail(_ name: String) throws {
      log.add(name)
      throw Failure()
    }
    let token = center.observe(.number) { _ in try fail("plain") }
    center.observe(.number, owner: owner) { _, _ in try fail("owned") }
    center.observe(.number, owner: owner, on: .postingThread) { _, _ in try fail("placed") }
    center.observe(topic, owner: owner) { _, _ in try fail("main") }
    center.addObserver(owner, name: .number, object: nil) { _, _ in try fail("named") }
    center.observe(.number, priority: .low, owner: owner) { _, _ in log.add("last") }
    center.post(.number, 1)
    #expect(log.values == ["plain", "owned", "placed", "main", "named", "last"])
    #expect(diagnostics.values.allSatisfy { $0.topicName == "number" })
    #expect(diagnostics.take().map(\.kind) == Array(repeating: .handlerFailed, count: 5))

    center.observe(.number, owner: worker) { _, _ in try fail("actor") }
    #expect(try await center.postAndWait(.number, 2).failures.count == 6)
    #expect(diagnostics.values.isEmpty)
    withExtendedLifetime((token, worker)) {}
  }

  @Test func boundMethodRunsOnItsActor() async {
    let account = Account()
    let token = await account.listenWithBoundMethods(to: center)
    center.post(.number, 1)
    await center.flush()
    #expect(await account.heard == [1, 1, 1])
    token.cancel()
  }

  @Test func handlerThatIgnoresItsActorDoesNotKeepIt() async {
    let (account, heard) = (Holder(Account()), Log<Int>())
    await account.object.listenWithoutSelf(to: center, heard)
    center.post(.number, 1)
    #expect(heard.values == [1, 1])
    let released = account.object.released
    account.drop()
    await released.wait()
  }

  @MainActor @Test func nonisolatedFunctionDoesNotMoveToTheMainActor() {
    let heard = Log<Int>()
    let token = center.observe(.number, handler: heard.add)
    blockingOnThread { center.post(.number, 1) }
    #expect(heard.values == [1])
    token.cancel()
  }
}
