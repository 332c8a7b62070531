import Foundation
import TestSupport
import Testing

@testable import NotifyCore

/// A tool's main thread, which only posts, observes and flushes. These tests never let go of the main
/// actor, so its queue doesn't run.
@MainActor @Suite(.timeLimit(.minutes(2)), .watchdog) struct BlockedMainQueueTests {
  let center = NotifyCenter()
  let freed = Log<String>()

  @Test func flushElsewhereDoesNotFailForTheCentersOwnHousekeeping() {
    center.observe(.ping, owner: freed) { _, _ in }
    let result = Log<Bool>()
    blockingOnThread { result.add(center.flush(blockingUntil: .now() + .milliseconds(10))) }
    #expect(result.values == [true])
  }

  @Test func blockingFlushFinishesAStreamWhoseSenderIsADeadOwner() {
    let (sender, finished) = (Holder(Probe()), Gate())
    center.observe(.ping, owner: sender.object) { _, _ in }
    let stream = center.stream(.number, from: sender.object)
    Task.detached {
      for await _ in stream {}
      finished.open()
    }
    sender.drop()
    #expect(center.flush(blockingUntil: .distantFuture))
    finished.block()
  }

  @Test func deadOwnersHandlersStayBoundedAndTheFlushFreesThemAll() {
    for round in 1...20 {
      let sprites = (0..<500).map { _ in Probe() }
      for sprite in sprites {
        center.observe(.ping, owner: sprite) { [probe = Probe("freed", log: freed)] _, _ in
          probe.keep()
        }
      }
      center.post(.ping)
      #expect(500 * round - freed.values.count < 2000)
      withExtendedLifetime(sprites) {}
    }
    #expect(center.flush(blockingUntil: .distantFuture))
    #expect(freed.values.count == 10_000)
  }

  @Test func deadOwnersOfNamesThatAreNeverUsedAgainStayBounded() {
    for index in 0..<20_000 {
      center.observe(NotifyTopic<Void>(name: "\(index)"), owner: Probe()) {
        [probe = Probe("freed", log: freed)] _, _ in probe.keep()
      }
    }
    #expect(freed.values.count > 10_000)
  }

  @Test func sendersOfQueuedEventsAreFreedByTheFlush() {
    let queue = DispatchQueue(label: "test")
    center.observe("ping", owner: freed, on: .queue(queue)) { _, _ in }
    queue.suspend()
    for _ in 0..<100 { center.post(.ping, from: Probe("freed", log: freed)) }
    queue.resume()
    #expect(center.flush(blockingUntil: .distantFuture))
    #expect(freed.values.count == 100)
  }

  @Test func sendersOfQueuedEventsStayBoundedWithoutAFlush() {
    let queue = DispatchQueue(label: "test")
    center.observe("ping", owner: freed, on: .queue(queue)) { _, _ in }
    for _ in 0..<50 {
      queue.suspend()
      for _ in 0..<100 { center.post(.ping, from: Probe("freed", log: freed)) }
      queue.resume()
      queue.sync {}
    }
    #expect(freed.values.count > 3500)
  }

  @Test func callsThatTheFlushHasRunDoNotPileUpOnTheMainQueue() {
    struct Weak { weak var call: Call? }
    let calls = Log<Weak>()
    center.observe(.ping, owner: freed) { _, _ in calls.add(Weak(call: .current)) }
    for _ in 0..<50 {
      blockingOnThread { for _ in 0..<100 { center.post(.ping) } }
      #expect(center.flush(blockingUntil: .distantFuture))
    }
    #expect(calls.values.count == 5000)
    #expect(calls.values.count { $0.call != nil } < 1200)
  }

  @Test func callsStillComeWhenTheMainQueueRunsAgain() async {
    let (heard, last) = (Log<Int>(), Gate())
    center.observe(.number, owner: heard) { $1 < 0 ? last.open() : $0.add($1) }
    blockingOnThread { for value in 0..<2000 { center.post(.number, value) } }
    #expect(center.flush(blockingUntil: .distantFuture))
    blockingOnThread { center.post(.number, -1) }
    await last.wait()
    #expect(heard.values == Array(0..<2000))
  }

  @Test(arguments: [false, true])
  func sendersOfEventsThatHandlersPassOnStayBounded(isFoundationStyle: Bool) {
    let events = center.collect("ping")
    for _ in 0..<50 {
      for _ in 0..<100 {
        let sender = Probe("freed", log: freed)
        if isFoundationStyle {
          center.post(name: .init("ping"), object: sender)
        } else {
          center.post(.ping, from: sender)
        }
      }
      blockingOnThread { events.take() }
    }
    #expect(freed.values.count > 3500)
  }

  @Test func flushFreesAnOwnerThatWasLetGoAfterASweepWasAskedFor() {
    let owner = Holder(Probe())
    center.observe(.ping, owner: owner.object, on: .background) {
      [probe = Probe("freed", log: freed)] _, _ in probe.keep()
    }
    blockingOnThread { center.flush(blockingUntil: .now()) }
    let events = center.collect("number")
    center.post(.number, 1, from: owner.object)
    owner.drop()
    blockingOnThread { events.take() }
    #expect(center.flush(blockingUntil: .distantFuture))
    #expect(freed.values.count == 1)
  }

  @Test func releasedActorHearsNoMoreThoughItHasAMainActorHandler() {
    func observeOnMainActor(_ owner: some AnyObject & Sendable) {
      center.observe(.ping, owner: owner) { @MainActor _, _ in }
    }
    let worker = Holder(Worker(Probe("freed", log: freed)))
    observeOnMainActor(worker.object)
    center.observe(.number, owner: worker.object) { $0.log.add($1) }
    center.post(.number, 1)
    blockingOnThread {
      center.flush(blockingUntil: .distantFuture)
      worker.drop()
    }
    #expect(freed.values.count == 1)
  }

  @Test func blocksOfReplacedCallsDoNotPileUpOnTheMainQueue() {
    center.observe(.number.latest, owner: freed) { _, _ in }
    for _ in 0..<2000 {
      for value in 1...2 { center.post(.number, value) }
      center.dispatcher.scheduler.mainLane.runSynchronousCalls(passesAsyncCalls: true) { true }
    }
    #expect(!center.dispatcher.scheduler.mainLane.takesBlocks)
  }

  @Test func senderOfABackgroundObserverDoesNotWaitForTheMainQueue() {
    let sender = Holder(Probe("freed", log: freed))
    let token = center.observe(.ping, from: sender.object, on: .background) { _ in }
    blockingOnThread {
      center.post(.ping, from: sender.object)
      center.flush(blockingUntil: .distantFuture)
      sender.drop()
    }
    #expect(freed.values.count == 1 && !token.isActive)
  }

  @Test func releasedOwnerHearsNoMoreThoughItsObserversWereReplaced() {
    let (owner, queue, heard) = (Holder(Probe()), DispatchQueue(label: "test"), Log<Int>())
    center.observe(.ping, owner: owner.object, on: .queue(queue)) { _, _ in }
    center.post(.ping)
    queue.sync {}
    center.removeObserver(owner.object)
    center.observe(.number, owner: owner.object) { heard.add($1) }
    owner.drop()
    center.post(.number, 1)
    #expect(heard.values.isEmpty)
  }

  @Test func listThatIsNeverSweptForgetsAnOwnerThatIsRemovedWhileItIsHeld() {
    let (registry, owner) = (Registry(), Probe())
    let options = ObserverOptions(.protocolObserver, nil, .normal, #fileID, #line)
    let registration = Registration(options, taking: Never.self, extras: nil)
    #expect(registry.add(registration, to: TopicKey(name: "list"), Ownership(owner: owner)))
    let hold = registration.owner?.holdAcrossAwaits()
    registration.cancel()
    withExtendedLifetime(owner) {}
    #expect(hold != nil && registry.withState { state, _ in state.owners.isEmpty })
  }
}
