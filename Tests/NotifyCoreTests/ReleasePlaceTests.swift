import Foundation
import TestSupport
import Testing

@testable import NotifyCore

/// Where and when captures, owners and senders are freed.
@Suite(.timeLimit(.minutes(2)), .watchdog) struct ReleasePlaceTests {
  enum Ending: CaseIterable { case cancel, ownerDies, centerDies, once }

  let center = NotifyCenter()
  let log = Log<String>()

  @MainActor @Test(arguments: Ending.allCases, [false, true])
  func mainActorHandlersCapturesAreFreedOnTheMainActor(ending: Ending, isAsync: Bool) async {
    let (center, owner) = (Holder(NotifyCenter()), Holder(Probe()))
    func observe() -> ObserverToken {
      let (probe, once) = (Probe(reportingPlaceTo: log), ending == .once)
      return isAsync
        ? center.object.observe(.ping, once: once, owner: owner.object) { (_, _) async in
          probe.keep()
        }
        : center.object.observe(.ping, once: once, owner: owner.object) { _, _ in probe.keep() }
    }
    let token = observe()
    blockingOnThread {
      switch ending {
      case .cancel: token.cancel()
      case .centerDies: center.drop()
      case .once: center.object.post(.ping)
      case .ownerDies:
        owner.drop()
        for _ in 0..<1000 { center.object.post(.other, 0) }
      }
    }
    #expect(log.values.isEmpty)
    if ending == .centerDies { await drainMainQueue() } else { await center.object.flush() }
    #expect(log.values == ["main"])
    withExtendedLifetime(owner) {}
  }

  @Test func capturesOfAHandlerWrittenInAnActorAreFreedOnIt() async {
    func observe(on worker: isolated Worker) -> ObserverToken {
      let probe = Probe { _ in log.add(worker.isCurrent ? "actor" : "elsewhere") }
      return center.observe(.ping) {
        worker.preconditionIsolated()
        probe.keep()
      }
    }
    await observe(on: Worker()).cancel()
    await center.flush()
    #expect(log.values == ["actor"])
  }

  @MainActor @Test func ownerOfAMainActorHandlerIsNotFreedByItsOtherHandlers() async {
    let owner = Holder(Probe(reportingPlaceTo: log))
    center.observe(.number, owner: owner.object, on: .postingThread) { _, _ in owner.drop() }
    center.observe(.other, owner: owner.object) { _, _ in }
    blockingOnThread { center.post(.number, 0) }
    await drainMainQueue()
    #expect(log.values == ["main"])
  }

  @MainActor @Test(arguments: [false, true])
  func senderThatPostedFromTheMainActorIsFreedThere(isFiltered: Bool) async {
    let (sender, queue) = (Holder(Probe(reportingPlaceTo: log)), DispatchQueue(label: "test"))
    if isFiltered {
      center.observe(.number, from: sender.object, owner: log, on: .queue(queue)) { log, _ in
        log.add("call")
      }
    } else {
      center.observe("number", owner: log, on: .queue(queue)) { log, _ in log.add("call") }
    }
    queue.suspend()
    center.post(.number, 0, from: sender.object)
    sender.drop()
    queue.resume()
    await center.flush()
    await drainMainQueue()
    #expect(log.values == ["call", "main"])
  }

  /// The main actor is free meanwhile, so it lets go first if the event does so in the wrong order.
  @MainActor @Test(arguments: [false, true])
  func senderThatAnEventHasTwiceIsFreedOnTheMainActor(isEncoded: Bool) async {
    let (queue, freed) = (DispatchQueue(label: "test"), DispatchGroup())
    let topic = NotifyTopic<Int>(decoding: .number) { _ in
      1
    } encoding: { _, _ in
    }
    center.observe("number", owner: log, on: .queue(queue)) { _, _ in }
    let diagnostics = center.collectDiagnostics()
    queue.suspend()
    for _ in 0..<2000 {
      freed.enter()
      let sender = Probe { [log] _ in
        log.add(isOnMainActor ? "main" : "elsewhere")
        freed.leave()
      }
      if isEncoded {
        center.post(topic, 1, from: sender)
      } else {
        center.post(name: .number, object: sender, userInfo: ["screen": sender])
      }
    }
    queue.resume()
    await onThread { freed.wait() }
    #expect(Set(log.values) == ["main"])
    withExtendedLifetime(diagnostics) {}
  }

  @MainActor @Test func postThatMakesAnEventDoesOverdueChores() {
    center.observe("number", owner: log) { _, _ in }
    for _ in 0..<1100 { MainChores.add { [log] in log.add("chore") } }
    center.post(.number, 1)
    #expect(log.values.count == 1100)
  }

  @Test func callFreesNothingOfObservationsThatItDidNotReach() async {
    let marker = "isInsideACall"
    @Sendable func observe() {
      let probe = Probe { _ in
        log.add(Thread.current.threadDictionary[marker] == nil ? "later" : "inside")
      }
      center.observe(.other, owner: Probe()) { _, _ in probe.keep() }
    }
    await onThread {
      Thread.current.threadDictionary[marker] = true
      for _ in 0..<2000 {
        observe()
        center.post(.ping)
        center.observe(.ping) {}.cancel()
      }
    }
    await center.flush()
    #expect(log.values == Array(repeating: "later", count: 2000))
  }

  @MainActor @Test(.enabled(if: addressesAreReused))
  func observeOnTheMainActorFreesWhatTheLastOwnerAtThatAddressLeft() throws {
    let reborn = reincarnate {
      Probe()
    } register: { owner in
      let probe = Probe("\(ObjectIdentifier(owner))", log: log)
      center.observe(.other, owner: owner) { _, _ in probe.keep() }
    }
    let (owner, heard) = (try #require(reborn), Log<Int>())
    center.observe(.number, owner: owner) { heard.add($1) }
    #expect(log.values.contains("\(ObjectIdentifier(owner))"))
    center.post(.number, 1)
    #expect(heard.values == [1])
    withExtendedLifetime(owner) {}
  }

  @Test func postUnlinksOnlyABoundedShareOfTheOrphansThatItReaches() async {
    let (doomed, marker) = (Log<Probe>(), "isPoster")
    for _ in 0..<1000 {
      let (owner, probe) = (
        Probe(),
        Probe { _ in log.add(Thread.current.threadDictionary[marker] == nil ? "later" : "post") }
      )
      doomed.add(owner)
      center.observe(.number, owner: owner) { _, _ in probe.keep() }
    }
    // The post's own hold on its list must not be what frees the rest.
    center.observe(.number, priority: .low, owner: log) { _, _ in
      blockingOnThread { _ = center.flush(blockingUntil: .distantFuture) }
    }
    doomed.take()
    await onThread {
      Thread.current.threadDictionary[marker] = true
      center.post(.number, 0)
    }
    await center.flush()
    #expect(log.values.count == 1000)
    #expect(log.values.count { $0 == "post" } <= 64)
  }

  @Test func busyActorIsHeldOnlyDuringACall() async {
    let (entered, proceed, freed) = (Gate(), Gate(), Gate())
    let worker = Holder(Worker(Probe { _ in freed.open() }))
    center.observe(.number, owner: worker.object) { _, value in
      log.add("\(value)")
      entered.open()
      proceed.block()
    }
    center.post(.number, 1)
    await entered.wait()
    worker.drop()
    center.post(.number, 2)
    proceed.open()
    await freed.wait()
    await center.flush()
    #expect(log.values == ["1"])
  }

  @Test func chainOfReleasesThatPostRunsToItsEndOnASmallStack() async {
    let diagnostics = center.collectDiagnostics()
    @Sendable func schedule(_ remaining: Int) {
      let job = Probe { _ in
        guard remaining > 0 else { return log.add("done") }
        schedule(remaining - 1)
        center.post(.ping)
      }
      center.observe(.ping, once: true, owner: log) { _, _ in job.keep() }
    }
    await onThread(stackSize: smallStack) {
      schedule(5000)
      center.post(.ping)
    }
    await center.flush()
    #expect(log.values == ["done"])
    #expect(diagnostics.values.isEmpty)
  }

  @MainActor @Test func flushDoesNotHangOnAMainActorThatIsBlocked() {
    center.observe(.ping, owner: log) { _, _ in }
    blockingOnThread { log.add("\(center.flush(blockingUntil: .distantFuture))") }
    #expect(log.values == ["true"])
  }

  @MainActor @Test func releasedOwnerHearsNoMoreWhileItWaitsToBeFreed() async {
    let owner = Holder(Probe(reportingPlaceTo: log))
    center.observe(.other, owner: owner.object) { _, _ in }
    center.observe(.number, owner: owner.object, on: .postingThread) { log.add("\($1)") }
    blockingOnThread { center.post(.number, 1) }
    owner.drop()
    // Another test's thread may hold the lock that this asks under, so it can take a few tries.
    blockingOnThread { while center.observerCount(for: .number) > 0 { center.post(.number, 2) } }
    await drainMainQueue()
    #expect([log.values.first, log.values.last] == ["1", "main"])
  }

  @MainActor @Test func ownerOfAMainActorHandlerIsFreedThereAsASenderToo() async {
    let (owner, queue) = (Holder(Probe(reportingPlaceTo: log)), DispatchQueue(label: "test"))
    center.observe(.other, owner: owner.object) { _, _ in }
    center.observe("number", owner: log, on: .queue(queue)) { _, _ in }
    queue.suspend()
    blockingOnThread { center.post(.number, 0, from: owner.object) }
    owner.drop()
    queue.resume()
    await center.flush()
    await drainMainQueue()
    #expect(log.values == ["main"])
  }

  @Test func valueThatABufferDropsIsFreedUnderNoLock() {
    let topic = NotifyTopic<Probe>(name: "probe", sticky: true)
    let recording = center.record(topic.buffered(newest: 2))
    center.post(
      topic,
      Probe { _ in
        blockingOnThread { center.post(topic, Probe()) }
        log.add("freed")
      }
    )
    for _ in 0..<2 { center.post(topic, Probe()) }
    #expect(log.values == ["freed"])
    #expect(recording.values.count == 2)
  }

  @Test(arguments: [false, true])
  func actorWithTwoBusyHandlersIsNotKeptBetweenThem(areBothAsync: Bool) async {
    let (entered, proceed, calls) = (
      DispatchSemaphore(value: 0), DispatchSemaphore(value: 0), Log<Int>()
    )
    let worker = Holder(Worker(Probe { _ in entered.signal() }))
    @Sendable func work() {
      calls.add(0)
      entered.signal()
      proceed.wait()
    }
    center.observe(.ping, owner: worker.object) { (_, _) async in work() }
    if areBothAsync {
      center.observe(.ping, owner: worker.object) { (_, _) async in work() }
    } else {
      center.observe(.ping, owner: worker.object) { _, _ in work() }
    }
    await onThread {
      for _ in 0..<50 { center.post(.ping) }
      entered.wait()
      worker.drop()
      for _ in 0..<100 { proceed.signal() }
    }
    await center.flush()
    #expect(calls.values.count == 1)
  }

  @MainActor @Test(arguments: [false, true])
  func ownerThatWasAddedOnTheMainActorIsNotFreedByItsQueuedCall(isAsync: Bool) async {
    let (owner, entered, proceed) = (Holder(Probe(reportingPlaceTo: log)), Gate(), Gate())
    let wait: @Sendable (Probe, Void) async -> Void = { _, _ in
      entered.open()
      await proceed.wait()
    }
    if isAsync {
      center.observe(.ping, owner: owner.object, handler: wait)
    } else {
      center.observe(.ping, owner: owner.object, on: .background) { _, _ in
        entered.open()
        proceed.block()
      }
    }
    center.post(.ping)
    await entered.wait()
    owner.drop()
    proceed.open()
    await center.flush()
    #expect(log.values == ["main"])
  }

  @MainActor @Test func nonisolatedHandlerInsideAPostHoldsItsOwnerAsAWeakCaptureWould() {
    let owner = Holder(Probe(reportingPlaceTo: log))
    center.observe(.ping, owner: owner.object, on: .postingThread) { _, _ in owner.drop() }
    blockingOnThread { center.post(.ping) }
    #expect(log.values == ["elsewhere"])
  }

  @MainActor @Test func payloadIsReleasedWhereItsCallRan() async {
    let (worker, proceed) = (Worker(), Gate())
    let (here, there) = (NotifyTopic<[Probe]>(name: "here"), NotifyTopic<[Probe]>(name: "there"))
    center.observe(here, owner: log) { _, _ in await proceed.wait() }
    center.observe(there, owner: worker) { _, _ in await proceed.wait() }
    blockingOnThread {
      center.post(here, [Probe(reportingPlaceTo: log)])
      center.post(there, [Probe { _ in log.add(worker.isCurrent ? "actor" : "elsewhere") }])
    }
    proceed.open()
    await center.flush()
    #expect(log.values.sorted() == ["actor", "main"])
    withExtendedLifetime(worker) {}
  }

  @MainActor @Test func screenThatIsABackgroundCallsPayloadIsFreedOnTheMainActor() async {
    let (topic, queue) = (NotifyTopic<Probe>(name: "closed"), DispatchQueue(label: "test"))
    let screen = Holder(Probe(reportingPlaceTo: log))
    center.observe(.ping, owner: screen.object) { _, _ in }
    center.observe(topic, owner: log, on: .queue(queue)) { _, _ in }
    center.observe("closed", owner: log, on: .queue(queue)) { _, _ in }
    queue.suspend()
    center.post(topic, screen.object)
    screen.drop()
    queue.resume()
    await center.flush()
    #expect(log.values == ["main"])
  }

  @MainActor @Test func backToBackCallsDoNotKeepAReleasedOwnerAliveForEachOther() async {
    let (entered, proceed) = (DispatchSemaphore(value: 0), DispatchSemaphore(value: 0))
    let owner = Holder(Probe(reportingPlaceTo: log))
    center.observe(.ping, owner: owner.object, on: .background) { _, _ in
      log.add("call")
      entered.signal()
      proceed.wait()
    }
    for _ in 0..<3 { center.post(.ping) }
    await onThread { entered.wait() }
    owner.drop()
    await drainMainQueue()
    for _ in 0..<3 { proceed.signal() }
    #expect(center.flush(blockingUntil: .distantFuture))
    #expect(log.values == ["call", "main"])
  }

  @MainActor @Test func twoCentersDoNotKeepAReleasedOwnerAliveForEachOther() {
    let (centers, owner) = ([center, NotifyCenter()], Holder(Probe(reportingPlaceTo: log)))
    for center in centers {
      center.observe(.other, owner: owner.object) { _, _ in }
      center.observe(.number, owner: owner.object, on: .postingThread) { log.add("\($1)") }
    }
    blockingOnThread { for center in centers { center.post(.number, 1) } }
    owner.drop()
    blockingOnThread { for center in centers { center.post(.number, 2) } }
    #expect(center.flush(blockingUntil: .distantFuture))
    #expect(log.values == ["1", "1", "main"])
  }

  @MainActor @Test func ownerThatIsThePayloadOfItsOnlyCallIsFreedOnTheMainActor() async {
    let (topic, queue) = (NotifyTopic<Probe>(name: "closed"), DispatchQueue(label: "test"))
    let screen = Holder(Probe(reportingPlaceTo: log))
    center.observe(topic, once: true, owner: screen.object, on: .queue(queue)) { _, _ in }
    queue.suspend()
    center.post(topic, screen.object)
    screen.drop()
    queue.resume()
    queue.sync {}
    await center.flush()
    #expect(log.values == ["main"])
  }

  @MainActor @Test func payloadThatBecameAnOwnerOfTheMainActorsLaterIsFreedThere() async {
    let (topic, queue) = (NotifyTopic<Probe>(name: "closed"), DispatchQueue(label: "test"))
    let screen = Holder(Probe(reportingPlaceTo: log))
    queue.suspend()
    blockingOnThread {
      let token = center.observe(topic, owner: screen.object, on: .queue(queue)) { _, _ in }
      center.post(topic, screen.object)
      token.cancel()
    }
    center.observe(.ping, owner: screen.object) { _, _ in }
    screen.drop()
    queue.resume()
    queue.sync {}
    await center.flush()
    #expect(log.values == ["main"])
  }

  @Test func cancellingLetsGoOfTheQueueUnderNoLock() {
    final class Queue: OperationQueue, @unchecked Sendable {
      var probe: Probe?
    }
    for _ in 0..<3 { center.observe(.ping, owner: log) { _, _ in } }
    func observe() -> ObserverToken {
      let queue = Queue()
      queue.probe = Probe { _ in log.add("\(center.observerCount(for: .ping))") }
      return center.observe(.number, owner: log, on: .operationQueue(queue)) { _, _ in }
    }
    let token = observe()
    token.cancel()
    #expect(log.values == ["3"] && !token.isActive)
  }
}
