import Foundation
import NotifyCore
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2)), .watchdog) struct QueueTests {
  enum Kind: CaseIterable {
    case serial, concurrent, global, main, operations, mainOperations

    /// A function, because each mention of a system queue may be a new object.
    func destination() -> @Sendable () -> NotifyCenter.Destination {
      let queue = DispatchQueue(label: "test", attributes: self == .serial ? [] : .concurrent)
      let operationQueue = OperationQueue()
      return {
        switch self {
        case .serial, .concurrent: .queue(queue)
        case .global: .queue(.global())
        case .main: .queue(.main)
        case .operations: .operationQueue(operationQueue)
        case .mainOperations: .operationQueue(.main)
        }
      }
    }
  }

  let center = NotifyCenter()
  let log = Log<Int>()
  let queue = DispatchQueue(label: "test")

  @Test(arguments: Kind.allCases)
  func callsForOneQueueRunOneAtATimeInOrder(kind: Kind) async {
    let destination = kind.destination()
    for topic in [NotifyTopic.number, .other] {
      center.observe(topic, owner: log, on: destination()) { log, value in
        log.add(2 * value)
        log.add(2 * value + 1)
      }
    }
    for value in 0..<2000 { center.post(value % 3 == 0 ? .number : .other, value) }
    await center.flush()
    #expect(log.values == Array(0..<4000))
  }

  @Test func handlerRunsOnItsQueue() async {
    let key = DispatchSpecificKey<Int>()
    queue.setSpecific(key: key, value: 7)
    let operations = OperationQueue()
    let tokens = [
      center.observe(.ping, on: .queue(queue)) {
        log.add(DispatchQueue.getSpecific(key: key) ?? 0)
      },
      center.observe(.ping, on: .operationQueue(operations)) {
        log.add(OperationQueue.current === operations ? 7 : 0)
      },
    ]
    center.post(.ping)
    await center.flush()
    #expect(log.values == [7, 7])
    withExtendedLifetime(tokens) {}
  }

  @MainActor @Test func postingThreadDestinationIgnoresWhereItWasWritten() {
    center.observe(.number, owner: log, on: .postingThread) { $0.add($1) }
    blockingOnThread { center.post(.number, 1) }
    #expect(log.values == [1])
  }

  @Test func cancellingSkipsWaitingCallsAndFreesCapturesAtOnce() async {
    let released = Log<String>()
    queue.suspend()
    let token = center.observe(.number, on: .queue(queue)) {
      [probe = Probe("gone", log: released)] in
      probe.keep()
      log.add($0)
    }
    center.post(.number, 1)
    token.cancel()
    #expect(released.values == ["gone"])
    queue.resume()
    await center.flush()
    #expect(log.values.isEmpty)
  }

  @Test func queuedOnceFiresOnce() async {
    queue.suspend()
    center.observe(.number, once: true, owner: log, on: .queue(queue)) { $0.add($1) }
    center.post(.number, 1)
    center.post(.number, 2)
    #expect(center.observerCount(for: .number) == 0)
    queue.resume()
    await center.flush()
    #expect(log.values == [1])
  }

  @Test func cancellingAllOperationsDropsNoCall() async {
    let operations = OperationQueue()
    operations.isSuspended = true
    center.observe(.number, owner: log, on: .operationQueue(operations)) { $0.add($1) }
    center.post(.number, 1)
    operations.cancelAllOperations()
    operations.isSuspended = false
    center.post(.number, 2)
    await center.flush()
    #expect(log.values == [1, 2])
  }

  @Test func waitingCallOutlivesItsCenterAndSender() async {
    let (center, sender, done) = (Holder(NotifyCenter()), Holder(Probe()), Gate())
    queue.suspend()
    center.object.observe("number", from: sender.object, owner: log, on: .queue(queue)) {
      $0.add($1.sender is Probe ? 1 : 0)
    }
    center.object.observe(.number, from: sender.object, owner: log, on: .queue(queue)) {
      $0.add($1)
      done.open()
    }
    center.object.post(.number, 2, from: sender.object)
    sender.drop()
    for _ in 0..<10 { center.object.observe(.other) { _ in }.cancel() }
    center.drop()
    queue.resume()
    await done.wait()
    #expect(log.values == [1, 2])
  }

  @Test func flushWaitsForACallThatIsAlreadyRunning() async {
    let (entered, release) = (Gate(), Gate())
    center.observe(.number, owner: log, on: .queue(queue)) { log, value in
      entered.open()
      release.block()
      log.add(value)
    }
    center.post(.number, 1)
    await entered.wait()
    // The handler is let go only when `flush` has had time to return early: after many flushes of
    // an idle center, which take the same way.
    let flushed = Task {
      await center.flush()
      log.add(2)
    }
    for _ in 0..<200 { await Task { await NotifyCenter().flush() }.value }
    #expect(log.values.isEmpty)
    release.open()
    await flushed.value
    #expect(log.values == [1, 2])
  }

  @Test func flushIgnoresAStalledQueueWithNoCalls() async {
    queue.suspend()
    defer { queue.resume() }
    center.observe(.other, owner: log, on: .queue(queue)) { $0.add($1) }
    center.observe(.number, owner: log, on: .queue(.global())) { $0.add($1) }
    center.post(.number, 1)
    await center.flush()
    #expect(log.values == [1])
  }
}
