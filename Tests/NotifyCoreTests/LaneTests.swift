import Foundation
import TestSupport
import Testing

@testable import NotifyCore

/// The lines in which calls wait: their order, identity, priority and length.
@Suite(.timeLimit(.minutes(2)), .watchdog) struct LaneTests {
  let center = NotifyCenter()
  let log = Log<Int>()
  let queue = DispatchQueue(label: "test")

  @Test func callKeepsItsPlaceAmongThePostersOwnBlocks() async {
    center.observe(.number, owner: log, on: .queue(queue)) { $0.add($1) }
    queue.suspend()
    center.post(.number, 1)
    queue.async { log.add(2) }
    center.post(.number, 3)
    queue.resume()
    #expect(await onThread { queue.sync { log.values } } == [1, 2, 3])
  }

  @Test func postThenSyncIsABarrierForEachOfManyPosters() async {
    let (last, misses) = ((0..<3).map { _ in Log<Int>() }, Log<Int>())
    center.observe(.number, owner: log, on: .queue(queue)) { last[$1 % 3].add($1) }
    await race(3) { thread in
      for value in stride(from: thread, to: 3000, by: 3) {
        center.post(.number, value)
        if queue.sync(execute: { last[thread].take() }) != [value] { misses.add(value) }
      }
      log.add(thread)
    }
    #expect(misses.values.isEmpty)
    #expect(log.values.count == 3)
  }

  @Test(arguments: [DispatchQueue.main.label, DispatchQueue.global().label])
  func queueIsNotMistakenForTheOneWhoseLabelItHas(label: String) async {
    let (copy, key, others) = (
      DispatchQueue(label: label), DispatchSpecificKey<Int>(), DispatchGroup()
    )
    copy.setSpecific(key: key, value: 1)
    for queue in [copy, .main, .global()] {
      if queue !== copy { others.enter() }
      center.observe(.ping, owner: log, on: .queue(queue)) { [isCopy = queue === copy] log, _ in
        log.add(DispatchQueue.getSpecific(key: key) ?? 0)
        if !isCopy { others.leave() }
      }
    }
    copy.suspend()
    center.post(.ping)
    await onThread { others.wait() }
    copy.resume()
    await center.flush()
    #expect(log.values == [0, 0, 1])
  }

  @Test func backgroundObserversKeepTheirOwnOrderAndDoNotWaitForEachOther() async {
    let (secondIsDone, other) = (Gate(), Log<Int>())
    center.observe(.number, owner: log, on: .background) {
      secondIsDone.block()
      $0.add($1)
    }
    center.observe(.number, owner: other, on: .background(qos: .utility)) {
      $0.add($1)
      if $1 == 499 { secondIsDone.open() }
    }
    for value in 0..<500 { center.post(.number, value) }
    await center.flush()
    #expect([log.values, other.values] == [Array(0..<500), Array(0..<500)])
  }

  @Test func flushWaitsForNoLaterPost() async {
    let later = DispatchQueue(label: "later")
    center.observe(.number, owner: log, on: .queue(queue)) {
      $0.add($1)
      center.post(.other, 2)
    }
    center.observe(.other, owner: log, on: .queue(later)) { $0.add($1) }
    later.suspend()
    queue.suspend()
    center.post(.number, 1)
    await Task { @MainActor in
      // This can run only once `flush` has begun to wait.
      Task { queue.resume() }
      await center.flush()
    }.value
    #expect(log.values == [1])
    later.resume()
    await center.flush()
    #expect(log.values == [1, 2])
  }

  @Test(arguments: [NotifyTopic.number, .number.latest])
  func actorsCallRunsAtItsPostersPriorityBehindALowerOne(topic: NotifyTopic<Int>) async {
    let (worker, priorities) = (Worker(), Log<TaskPriority>())
    center.observe(topic, owner: worker) { _, _ in priorities.add(Task.currentPriority) }
    worker.queue.suspend()
    for priority in [TaskPriority.low, .high] {
      let posted = Gate()
      Task.detached(priority: priority) {
        center.post(.number, 0)
        posted.open()
      }
      await posted.wait()
    }
    worker.queue.resume()
    await center.flush()

    #expect(priorities.values.last ?? .low >= .high)
    withExtendedLifetime(worker) {}
  }

  @Test(arguments: [false, true])
  func backlogIsReportedOnceUntilTheLineHasDrained(isActor: Bool) async {
    let (worker, diagnostics) = (Worker(), center.collectDiagnostics())
    if isActor {
      center.observe(.number, owner: worker, fileID: "App.swift", line: 7) { _, _ in }
    } else {
      center.observe(.number, owner: worker, on: .queue(worker.queue), fileID: "App.swift", line: 7)
      { _, _ in }
    }
    for _ in 0..<2 {
      worker.queue.suspend()
      for _ in 1..<10_000 { center.post(.number, 0) }
      #expect(diagnostics.values.isEmpty)
      center.post(.number, 0)
      #expect(center.summary.contains("10000 waiting"))
      for _ in 0..<100 { center.post(.number, 0) }
      let reports = diagnostics.take()
      #expect(reports.map { [$0.kind.description, $0.topicName] } == [["backlog", "number"]])
      #expect(reports.allSatisfy { $0.description.contains("App.swift:7") })
      worker.queue.resume()
      await center.flush()
    }
  }

  @Test(arguments: [999, 2500], [false, true])
  func chainThroughWaitingCallsIsReportedOnceAndNotCut(length: Int, isAsync: Bool) async {
    let (worker, diagnostics, done) = (Worker(), center.collectDiagnostics(), Gate())
    @Sendable func pass(_ value: Int) {
      value < length ? center.post(.number, value + 1) : done.open()
    }
    if isAsync {
      center.observe(.number, owner: worker) { (_, value) async in pass(value) }
    } else {
      center.observe(.number, owner: worker) { pass($1) }
    }
    center.observe(.number, owner: log, on: .queue(queue)) { $0.add($1) }
    center.post(.number, 1)
    await done.wait()
    await center.flush()
    #expect(log.values.sorted() == Array(1...length))
    #expect(diagnostics.kinds == (length < 1000 ? [] : [.postCycle]))
    withExtendedLifetime(worker) {}
  }

  @Test func spentOnceLeavesThePostsWayButCanStillBeRemoved() async {
    let (worker, decodes) = (Worker(), Log<Int>())
    let topic = NotifyTopic<Int>(decoding: .number) { _ in
      decodes.add(0)
      return 0
    }
    worker.queue.suspend()
    for _ in 0..<100 {
      center.observe(topic, once: true, owner: worker) { $0.log.add($1) }
      center.post(name: .number, object: nil)
    }
    #expect(decodes.values.count == 100)
    center.removeObserver(worker)
    center.observe(.other, once: true, owner: worker) { $0.log.add($1) }
    center.post(.other, 1)
    worker.queue.resume()
    await center.flush()
    #expect(worker.log.values == [1])
  }

  @Test func mismatchNamesTheObserversLine() {
    let diagnostics = center.collectDiagnostics()
    center.observe(.number, owner: log, fileID: "App.swift", line: 7) { _, _ in }
    center.post(name: .number, object: nil)
    #expect(diagnostics.values.map { $0.description.contains("App.swift:7") } == [true])
  }

  @Test(arguments: [false, true])
  func callsPriorityIsCappedAsATasksIs(isAsync: Bool) async {
    let (worker, priorities) = (Worker(), Log<TaskPriority>())
    if isAsync {
      center.observe(.ping, owner: log) { (_, _) async in priorities.add(Task.currentPriority) }
    } else {
      center.observe(.ping, owner: worker) { _, _ in priorities.add(Task.currentPriority) }
    }
    // What the main thread reports on Apple's platforms.
    await Task.detached(priority: TaskPriority(rawValue: 33)) { center.post(.ping) }.value
    await center.flush()
    #expect(priorities.values == [.userInitiated])
    withExtendedLifetime(worker) {}
  }

  @Test func backgroundCallsRunOnTheGlobalPoolAndNotOnAQueueOfTheirOwn() async {
    let labels = Log<String>()
    center.observe(.ping, owner: labels, on: .background) { labels, _ in
      dispatchPrecondition(condition: .onQueue(.global()))
      labels.add("background")
    }
    center.observe(.ping.latest, owner: labels) { labels, _ in
      dispatchPrecondition(condition: .onQueue(.global()))
      labels.add("latest")
    }
    center.post(.ping)
    await center.flush()
    #expect(labels.values.sorted() == ["background", "latest"])
  }

  @Test func newestPayloadComesBeforeABlockThatItsPosterAddsLater() async {
    let (entered, proceed) = (Gate(), Gate())
    center.observe(.number.latest, owner: log, on: .queue(queue)) { $0.add($1) }
    center.observe(.ping, owner: log, on: .queue(queue)) { _, _ in
      entered.open()
      proceed.block()
    }
    queue.suspend()
    center.post(.number, 1)
    center.post(.ping)
    center.post(.number, 2)
    queue.resume()
    await entered.wait()
    center.post(.number, 3)
    queue.async { log.add(0) }
    proceed.open()
    await center.flush()
    queue.sync {}
    #expect(log.values == [2, 3, 0])
  }

  @Test(arguments: [false, true]) func eachPosterFreesWhatItsPostReplaces(isDebounced: Bool) async {
    let (topic, strays) = (NotifyTopic<Probe>(name: "probe"), Log<Void>())
    let isPosting = TaskLocal(wrappedValue: false)
    let calm = isDebounced ? topic.debounced(for: .seconds(3600)) : topic.latest
    center.observe(calm, owner: log, on: .queue(queue)) { _, _ in }
    let (diagnostics, freed) = (center.collectDiagnostics(), Log<Void>())
    queue.suspend()
    await race(3) { _ in
      isPosting.withValue(true) {
        for _ in 0..<10_000 {
          center.post(topic, Probe { _ in (isPosting.get() ? freed : strays).add(()) })
        }
      }
    }
    #expect(freed.values.count == 29_999 && strays.values.isEmpty && diagnostics.values.isEmpty)
    queue.resume()
  }

  @Test func postersThatHaveGivenUpDoNotPileUpBehindALatestCall() async {
    let (queue, owner) = (DispatchQueue(label: "stalled"), Probe())
    let token = center.observe(.number.latest, owner: owner, on: .queue(queue)) { _, _ in }
    queue.suspend()
    defer { queue.resume() }
    for value in 0..<1000 { _ = try? await center.postAndWait(.number, value, timeout: .zero) }
    let waiting = token.registration?.route?.mailbox?.calls.flatMap(\.awaitedWork).count
    #expect(waiting.map { $0 < 10 } == true)
  }
}
