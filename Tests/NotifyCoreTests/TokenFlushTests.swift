import Foundation
import NotifyCore
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2)), .watchdog) struct TokenFlushTests {
  private let clock = ManualClock()
  let center: NotifyCenter
  let log = Log<Int>()
  let queue = DispatchQueue(label: "test")
  let debounced = NotifyTopic.number.debounced(for: .seconds(1))

  init() { center = NotifyCenter(clock: clock) }

  @MainActor @Test func itMakesItsOwnHeldCallOnceAndNoOther() async {
    let token = center.observe(debounced, owner: log) { $0.add($1) }
    center.observe(debounced, owner: log) { $0.add(-$1) }
    center.observe(.other.latest, owner: log) { $0.add($1) }
    center.post(.other, 10)
    for value in 1...2 { center.post(.number, value) }
    for _ in 0..<2 { token.flush() }
    #expect(log.take() == [2])
    await center.flush()
    #expect(log.values == [10, -2])
  }

  @Test func nonisolatedHandlerRunsOnTheCallersThreadUnlessItAskedForAnother() async {
    let threads = Log<Bool>()
    await onThread {
      let caller = pthread_self()
      let handler: @Sendable (Int) -> Void = { _ in threads.add(pthread_self() == caller) }
      let keyed = debounced.per(\.self)
      let tokens = [
        center.observe(keyed, handler: handler),
        center.observe(debounced, on: .background, handler: handler),
      ]
      for value in 1...2 { center.post(.number, value) }
      tokens[0].flush()
      #expect(threads.take() == [true, true])
      tokens[1].flush()
      #expect(center.flush(blockingUntil: .distantFuture))
      withExtendedLifetime(tokens) {}
    }
    #expect(threads.values == [false])
  }

  @MainActor @Test func queuedCallsOfAPlainHandlerRunAheadOfItsOwnersOthers() async {
    center.observe(.other, owner: log) { $0.add($1) }
    let token = center.observe(.number, owner: log) { $0.add($1) }
    blockingOnThread {
      center.post(.other, 1)
      for value in 2...3 { center.post(.number, value) }
    }
    token.flush()
    #expect(log.values == [2, 3])
    await center.flush()
    #expect(log.values == [2, 3, 1])
  }

  @Test func actorRunsItsOwnBeforeItReturns() async {
    let worker = Worker()
    let token = center.observe(debounced, owner: worker) { $0.log.add($1) }
    center.post(.number, 1)
    func flush(on worker: isolated Worker) -> [Int] {
      token.flush()
      return worker.log.values
    }
    #expect(await flush(on: worker) == [1])
  }

  @Test func callerOnTheHandlersQueueRunsItThere() async {
    let token = center.observe(debounced, owner: log, on: .queue(queue)) { $0.add($1) }
    center.post(.number, 1)
    let heard = await onThread {
      queue.sync {
        token.flush()
        return log.values
      }
    }
    #expect(heard == [1])
  }

  /// One queued call serves all three observers of a post.
  @Test(arguments: 0..<3)
  func callsThatCannotRunHereGoFirstInTheirLine(flushed: Int) async throws {
    let tokens = (0..<3).map { index in
      center.observe(.number, owner: log, on: .queue(queue)) { $0.add(10 * $1 + index) }
    }
    queue.suspend()
    for value in 1...2 { center.post(.number, value) }
    tokens[flushed].flush()
    #expect(log.values.isEmpty)
    queue.resume()
    await center.flush()
    let all = [10, 11, 12, 20, 21, 22]
    #expect(log.values == all.filter { $0 % 10 == flushed } + all.filter { $0 % 10 != flushed })
    #expect(!center.summary.contains("waiting"))
  }

  @Test func callGoesFirstThoughTheObserverThatItWasQueuedWithIsCancelled() async {
    let tokens = (0..<3).map { index in
      center.observe(.number, owner: log, on: .queue(queue)) { $0.add(10 * $1 + index) }
    }
    queue.suspend()
    for value in 1...2 { center.post(.number, value) }
    tokens[0].cancel()
    tokens[2].flush()
    queue.resume()
    await center.flush()
    #expect(log.values == [12, 22, 11, 21])
  }

  @MainActor @Test func asyncCallsStartFirstAndStillOneAtATime() async {
    center.observe(.other, owner: log) { $0.add($1) }
    let token = center.observe(.number, owner: log) { log, value async in log.add(value) }
    blockingOnThread { center.post(.other, 1) }
    for value in 2...3 { center.post(.number, value) }
    token.flush()
    #expect(log.values.isEmpty)
    await center.flush()
    #expect(log.values.first == 2)
    #expect(log.values.filter { $0 > 1 } == [2, 3])
  }

  @MainActor @Test func handlerThatFlushesItselfDoesNotNest() async {
    let tokens = Log<ObserverToken>()
    tokens.add(
      center.observe(.number, owner: log) { log, value in
        tokens.values[0].flush()
        log.add(value)
      }
    )
    blockingOnThread { for value in 1...3 { center.post(.number, value) } }
    await center.flush()
    #expect(log.values == [1, 2, 3])
  }

  @Test func itDoesNotWaitForARunningCallAndTheNextFollowsThat() async {
    let (entered, proceed) = (Gate(), Gate())
    let token = center.observe(.number.latest, owner: log) { log, value in
      entered.open()
      if value == 1 { proceed.block() }
      log.add(value)
    }
    center.post(.number, 1)
    await entered.wait()
    center.post(.number, 2)
    await onThread { token.flush() }
    #expect(log.values.isEmpty)
    proceed.open()
    await center.flush()
    #expect(log.values == [1, 2])
  }

  @MainActor @Test func pausedCallsAreMadeAndThePauseGoesOn() {
    let token = center.observe(.number, owner: log) { $0.add($1) }
    center.observe(.number, owner: log) { $0.add(-$1) }
    center.pause(log)
    center.post(.number, 1)
    token.flush()
    center.post(.number, 2)
    #expect(log.take() == [1])
    center.resume(log)
    #expect(log.values == [-1, 2, -2])
  }

  @MainActor @Test func postFromElsewhereToAMainActorTopicIsFlushedToo() {
    let topic = MainActorTopic<Int>(name: "number").filter { $0 > 0 }.debounced(for: .seconds(1))
    let token = center.observe(topic, owner: log) { $0.add($1) }
    blockingOnThread { center.post(.number, 1) }
    token.flush()
    #expect(log.values == [1])
  }

  @MainActor @Test func flushedPostFromElsewhereStaysBehindAnEarlierTimedOne() async {
    let topic = MainActorTopic<Int>(name: "number").filter { $0 > 0 }.debounced(for: .seconds(1))
    let token = center.observe(topic, owner: log) { log, value async in log.add(value) }
    center.post(.number, 1)
    blockingOnThread { center.post(.number, 2) }
    token.flush()
    await center.flush()
    #expect(log.values == [1, 2])
  }

  @Test func handlerWithAFollowerRunsAnotherObservationOfItsQueue() async {
    let token = center.observe(debounced, owner: log, on: .queue(queue)) { $0.add($1) }
    center.observe(.ping, owner: log, on: .queue(queue)) { log, _ in
      token.flush()
      log.add(2)
    }
    center.observe(.ping, owner: log, on: .queue(queue)) { log, _ in log.add(3) }
    center.post(.number, 1)
    center.post(.ping)
    await onThread { queue.sync {} }
    #expect(log.values == [1, 2, 3])
  }

  @Test func resumedHandlerRunsAnotherThatIsStillToCatchUp() {
    let token = center.observe(.other, owner: log) { $0.add($1) }
    center.observe(.number, owner: log) { log, value in
      token.flush()
      log.add(value)
    }
    center.pause(log)
    center.post(.number, 1)
    center.post(.other, 2)
    center.resume(log)
    #expect(log.values == [2, 1])
  }

  @Test(arguments: [NotifyTopic.number, .number.buffered(newest: 5)])
  func pausedCallStaysBehindOneThatWasQueuedDuringTheFlush(topic: NotifyTopic<Int>) async {
    let token = center.observe(topic, owner: log, on: .queue(queue)) { [center] log, value in
      log.add(value)
      guard value == 1 else { return }
      center.post(.number, 2)
      center.pause(log)
      center.post(.number, 3)
    }
    await onThread {
      queue.sync {
        center.post(.number, 1)
        token.flush()
        #expect(log.values == [1, 2, 3])
      }
    }
  }

  @MainActor @Test func flushedCallOfAPausedThrottleBeginsAnInterval() {
    let token = center.observe(.number.throttled(for: .seconds(1)), owner: log) { $0.add($1) }
    center.pause(log)
    center.post(.number, 1)
    token.flush()
    center.post(.number, 2)
    center.resume(log)
    #expect(log.values == [1])
  }

  @Test func threadsMayAskAtOnceWhichQueueTheyAreOn() async {
    let queues = [queue, DispatchQueue(label: "other")]
    let topics = [NotifyTopic.number, .other]
    let tokens = zip(topics, queues).map { topic, queue in
      center.observe(topic.debounced(for: .seconds(1)), owner: log, on: .queue(queue)) {
        $0.add($1)
      }
    }
    await race(2) { index in
      queues[index].sync {
        for value in 1...2_000 {
          center.post(topics[1 - index], value)
          tokens[1 - index].flush()
          if value.isMultiple(of: 50) { tokens[index].flush() }
        }
      }
    }
    await center.flush()
    #expect(log.values.count == 4_000)
  }

  @Test func endedOrRefusedObservationHasNothingToFlush() async {
    let token = center.observe(debounced, owner: log) { $0.add($1) }
    center.post(.number, 1)
    token.cancel()
    token.flush()
    let diagnostics = center.collectDiagnostics()
    center.observe(.number.buffered(newest: 0), owner: log) { $0.add($1) }.flush()
    await center.flush()
    #expect(log.values.isEmpty)
    #expect(diagnostics.kinds == [.invalidArgument])
  }
}
