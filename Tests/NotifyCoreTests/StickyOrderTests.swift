import Foundation
import PriorityTasks
import TestSupport
import Testing

/// A sticky topic's observers never go back to an older value.
@Suite(.timeLimit(.minutes(2)), .watchdog) struct StickyOrderTests {
  let center = NotifyCenter()
  let log = Log<Int>()
  let owner = Probe()

  @Test func laterObserversSkipAValueThatAnEarlierOneCorrected() async {
    center.observe(.state, owner: owner) { if $1 == 1 { center.post(.state, 2, from: $0) } }
    let logs = [center.collect(.state), center.collect(.state, from: owner)]
    center.observe(.state, owner: log, on: .background) { $0.add($1) }
    let stream = center.stream(.state)
    let everyPost = center.collect(NotifyTopic<Int>(name: "state"))
    center.post(.state, 1, from: owner)
    center.post(.state, 3, from: owner)
    await center.flush()
    #expect((logs + [log]).map(\.values) == [[2, 3], [2, 3], [2, 3]])
    #expect(await stream.prefix(2).reduce(into: []) { $0.append($1) } == [2, 3])
    #expect(everyPost.values == [2, 1, 3])
  }

  @MainActor @Test func waitingCallDoesNotUndoANewerNestedPost() async {
    center.observe(.state, owner: log) { $0.add($1) }
    center.observe(.ping, owner: log) { _, _ in center.post(.state, 2) }
    blockingOnThread {
      center.post(.ping)
      center.post(.state, 1)
    }
    await center.flush()
    #expect(log.values == [2])
  }

  @Test(arguments: [NotifyTopic.state, .state.latest, .state.buffered(newest: 2)])
  func posterThatWasHeldUpDoesNotUndoALaterOne(topic: NotifyTopic<Int>) async {
    let queue = DispatchQueue(label: "test")
    center.observe(.state, owner: owner) {
      if $1 == 1 { blockingOnThread { center.post(.state, 2) } }
    }
    center.observe(topic, owner: log, on: .queue(queue)) { $0.add($1) }
    queue.suspend()
    center.post(.state, 1)
    queue.resume()
    await center.flush()
    #expect(log.values == [2])
  }

  @Test func racingPostersLeaveEveryoneOnTheLastValue() async {
    let (worker, recording) = (Worker(), center.record(.state))
    center.observe(.state, owner: worker) { $0.log.add($1) }
    center.observe(.state.latest, owner: log) { $0.add($1) }
    for round in 0..<100 {
      await race(3) { for step in 0..<5 { center.post(.state, 100 * round + 10 * $0 + step) } }
      await center.flush()
      let last = center.lastValue(of: .state)
      #expect(
        [worker.log.take().last, log.take().last, recording.values.last] == [last, last, last]
      )
    }
  }

  @Test func registeringCatchesUpOnSoManyValuesAndThenSkipsToTheLatest() {
    center.post(.state, 0)
    center.observe(.state, owner: log) { log, value in
      if value == 0 { blockingOnThread { for value in 1...5000 { center.post(.state, value) } } }
      log.add(value)
    }
    #expect(log.values == Array(0...1024) + [5000])
  }

  @TaskLocal static var trace = 0

  @Test func postThatRacesTheReplayKeepsItsOwnTaskLocal() {
    center.propagate(Self.$trace)
    center.post(.state, 0)
    center.observe(.state, owner: log) { log, value in
      if value == 0 { blockingOnThread { Self.$trace.withValue(7) { center.post(.state, 1) } } }
      log.add(Self.trace)
    }
    #expect(log.values == [0, 7])
  }

  @Test(arguments: [false, true])
  func racingPostLeavesItsValueToTheRunningCall(isTask: Bool) async {
    @Sendable func hear(_ value: Int) {
      if value == 1 { blockingOnThread { center.post(.state, 2) } }
      log.add(value)
    }
    if isTask {
      center.tasks(for: .state).add("copy", task: hear)
    } else {
      center.observe(.state, owner: owner) { hear($1) }
    }
    center.post(.state, 1)
    if isTask { await center.flush() }
    #expect(log.values == [1, 2])
  }

  @Test func twoThreadsAreNeverInOneObserver() async {
    let (inside, overlaps) = (Log<Int>(), Log<Int>())
    center.observe(.anyOf(.state, .number), owner: log) { log, event in
      inside.add(0)
      if event.name == "number" { log.add(0) }
      if inside.take().count != 1 { overlaps.add(0) }
    }
    await race(4) { _ in
      for value in 0..<3000 { center.post(value.isMultiple(of: 3) ? .number : .state, value) }
    }
    await center.flush()
    #expect(overlaps.values.isEmpty)
    #expect(log.values.count == 4000)
  }

  @Test func waitsCoverAValueThatIsLeftToAnotherThread() async throws {
    let (entered, proceed) = (Gate(), Gate())
    center.observe(.state, owner: log) { log, value in
      if value == 1 {
        entered.open()
        proceed.block()
      }
      log.add(value)
      if value == 3 { throw Failure() }
    }
    center.observe(.state, priority: .low, owner: owner) { if $1 == 3 { proceed.open() } }
    Thread.detachNewThread { center.post(.state, 1) }
    await entered.wait()
    center.post(.state, 2)
    #expect(await onThread { !center.flush(blockingUntil: .now()) })
    #expect(try await center.postAndWait(.state, 3).failures.count == 1)
    #expect(log.values == [1, 2, 3])
  }

  @Test func steadyPostsDoNotKeepAnotherPosterForGood() async {
    let (other, returned) = (DispatchQueue(label: "other"), Log<Int>())
    center.observe(.state, owner: log) { log, value in
      log.add(value)
      guard returned.values.isEmpty else { return }
      let posted = Gate()
      other.async {
        center.post(.state, value + 1)
        posted.open()
      }
      posted.block()
    }
    await onThread { center.post(.state, 1) }
    returned.add(0)
    try? await center.waitUntilIdle()
    #expect(log.values.last == center.lastValue(of: .state))
  }

  @Test func cancellationHandlerMayPostWhatItsTaskWaitsFor() async {
    let isOver = Log<Bool>()
    await race(3) { thread in
      guard thread > 0 else {
        while isOver.values.count < 2 { center.post(.state, 0) }
        return
      }
      for _ in 0..<1000 {
        let started = Gate()
        let task = Task.detached {
          try await withTaskCancellationHandler {
            try await center.next(.state, after: started.open, where: { $0 == 2 })
          } onCancel: {
            center.post(.state, 1)
          }
        }
        started.block()
        task.cancel()
      }
      isOver.add(true)
    }
    #expect(isOver.values.count == 2)
  }

  @MainActor
  @Test(arguments: [
    NotifyTopic.anyOf(.state), .anyOf(.state, NotifyTopic<Int>(name: "older", sticky: true)),
  ])
  func postThatRacesAReplayKeepsItsPlaceAmongItsOwnersCalls(topic: NotifyTopic<NotifyEvent>) async {
    center.post(NotifyTopic(name: "older", sticky: true), 0)
    center.post(.state, 1)
    center.observe(.number, owner: log) { $0.add($1) }
    center.observe(topic, owner: log) { log, event in
      log.add(event.data as? Int ?? -1)
      guard log.values.count == 1 else { return }
      blockingOnThread {
        center.post(.state, 2)
        center.post(.number, 3)
      }
    }
    await center.flush()
    #expect(log.values.suffix(3) == [1, 2, 3])
  }

  @Test func replacementStaysOutOfItsPredecessorsCall() {
    @Sendable func observe() {
      center.observe(.state.unique, owner: log) { log, value in
        if value == 1 {
          blockingOnThread {
            center.post(.state, 2)
            observe()
          }
        }
        log.add(value)
      }
    }
    observe()
    center.post(.state, 1)
    #expect(log.values.first == 1 && log.values.last == 2)
  }

  @Test func observerOfTheHighestPriorityFindsThePostStored() {
    let plain = NotifyTopic<Int>(name: "state")
    center.observe(plain, priority: .init(.max), owner: owner) {
      if $1 == 1 { center.post(plain, 2) }
    }
    center.post(.state, 0)
    center.post(plain, 1)
    #expect(center.lastValue(of: .state) == 2)
  }

  @Test(arguments: [false, true]) func noPostComesBetweenAReplacementsReplays(
    isPredecessorInACall: Bool
  ) async throws {
    let older = NotifyTopic<Int>(name: "older", sticky: true)
    let (entered, proceed) = (Gate(), DispatchSemaphore(value: 0))
    @Sendable func observe(isReplacement: Bool) {
      center.observe(.anyOf(older, .state, .ping).unique, owner: log) { log, event in
        guard let value = event.data as? Int else {
          entered.open()
          return proceed.wait()
        }
        guard isReplacement else { return }
        log.add(value)
        if value == 1 { blockingOnThread { center.post(older, 3) } }
      }
    }
    center.post(older, 1)
    center.post(.state, 2)
    observe(isReplacement: false)
    if isPredecessorInACall {
      Thread.detachNewThread { center.post(.ping) }
      await entered.wait()
    }
    observe(isReplacement: true)
    proceed.signal()
    try await center.waitUntilIdle()
    #expect(log.values == [1, 2, 3])
  }

  @Test func postOfAPlainMemberStaysBehindAQueuedReplay() async {
    center.post(.state, 1)
    let topic = NotifyTopic.anyOf(.state, .number).filter { event in
      if event.data as? Int == 1 { blockingOnThread { center.post(.number, 2) } }
      return true
    }
    center.observe(topic, owner: log, on: .background) { $0.add($1.data as? Int ?? 0) }
    await center.flush()
    #expect(log.values == [1, 2])
  }

  @MainActor @Test func replayStaysBehindWhatItsPosterQueuedWhileTheObserverWasAdded() async {
    center.observe(.number, owner: log) { $0.add($1) }
    func observe(capturing probe: Probe?) {
      center.observe(.state.unique, owner: log) { log, value in
        probe?.keep()
        log.add(value)
      }
    }
    observe(
      capturing: Probe { [center] _ in
        blockingOnThread {
          center.post(.number, 1)
          center.post(.state, 2)
        }
      }
    )
    observe(capturing: nil)
    await center.flush()
    #expect(log.values == [1, 2])
  }
}
