import Foundation
import TestSupport
import Testing

@testable import NotifyCore

/// Replacing with `unique` loses nothing, and a reused cell gets nothing of its old row.
@MainActor @Suite(.timeLimit(.minutes(2)), .watchdog) struct ReplacementTests {
  let center = NotifyCenter()
  let log = Log<String>()
  let cell = Probe()

  @discardableResult
  func show(
    _ name: String,
    _ topic: NotifyTopic<Int> = .number,
    from sender: AnyObject? = nil
  ) -> ObserverToken {
    center.observe(topic.unique, from: sender, owner: cell) { log.add("\(name) \($1)") }
  }

  func upload(_ name: String, _ topic: NotifyTopic<Int>, started: Gate, proceed: Gate) {
    center.observe(topic.unique, owner: cell) { _, value in
      started.open()
      await proceed.wait()
      log.add("\(name) \(value)\(Task.isCancelled ? " cancelled" : "")")
      try Task.checkCancellation()
    }
  }

  @Test(arguments: [NotifyTopic.number, .number.latest])
  func queuedCallGoesOnWithTheOldHandler(topic: NotifyTopic<Int>) async {
    let old = show("old", topic)
    blockingOnThread { center.post(.number, 1) }
    for name in ["middle", "new"] { show(name, topic) }
    center.post(name: .number, object: nil, userInfo: [NotifyEvent.dataKey: 2])
    await center.flush()
    #expect(log.values == ["old 1", "new 2"])
    #expect(!old.isActive && center.observerCount(for: .number) == 1)
  }

  @Test func reusedCellGetsNothingOfItsOldRow() async {
    let rows = [Probe(), Probe()]
    show("all")
    blockingOnThread { for value in 1...4 { center.post(.number, value, from: rows[value % 2]) } }
    show("filtered", .number.filter { $0 > 2 }, from: rows[1])
    await center.flush()
    #expect(log.values == ["all 3"])
    withExtendedLifetime(rows) {}
  }

  @Test func anyOfGoesByItsNewTopicsFilters() async {
    for row in 1...2 {
      center.observe(.anyOf(.number.filter { $0 >= row }, .ping).unique, owner: cell) {
        log.add("\(row) \($1)")
      }
      guard row == 1 else { break }
      blockingOnThread {
        for value in 1...2 { center.post(.number, value) }
        center.post(.ping)
      }
    }
    await center.flush()
    #expect(log.values == ["1 number: 2", "1 ping"])
  }

  @Test func debouncedCallIsMadeAtOnceWhateverTheNewFilter() async {
    let edits = NotifyTopic.number.debounced(for: .seconds(3600))
    show("first", edits.filter { $0 == 1 })
    center.post(.number, 1)
    show("second", edits.filter { $0 == 2 })
    center.post(.number, 2)
    await drainMainQueue()
    #expect(log.values == ["first 1"])
    await center.flush()
    #expect(log.values == ["first 1", "second 2"])
  }

  @Test(arguments: [false, true])
  func runningCallGoesOnIfItIsStillWantedAndTheNewOneWaitsForIt(isWanted: Bool) async {
    let (started, proceed, diagnostics) = (Gate(), Gate(), center.collectDiagnostics())
    upload("old", .number, started: started, proceed: proceed)
    for value in 1...2 { center.post(.number, value) }
    await started.wait()
    let open = Gate()
    open.open()
    upload("new", .number.filter { isWanted || $0 > 1 }, started: started, proceed: open)
    center.post(.number, 3)
    await drainMainQueue()
    proceed.open()
    await center.flush()
    #expect(log.values == [isWanted ? "old 1" : "old 1 cancelled", "old 2", "new 3"])
    #expect(diagnostics.values.isEmpty)
  }

  @Test func postThatIsUnderWayIsHeardOnce() {
    center.observe(.number, priority: .high, owner: log) { _, _ in show("new") }
    show("old")
    center.post(.number, 1)
    #expect(log.values == ["old 1"])
  }

  @Test(arguments: [false, true], [false, true])
  func endingTheObservationDropsTheOldCallsAndFreesTheirHandler(
    throughOldToken: Bool,
    byRemoving: Bool
  ) async {
    let tokens = (0..<2).map { round in
      defer { if round == 0 { blockingOnThread { center.post(.number, 1) } } }
      return center.observe(.number.unique, owner: cell) {
        [probe = Probe("freed \(round)", log: log)] _, _ in
        probe.keep()
        log.add("heard")
      }
    }
    #expect(log.values.isEmpty)
    let token = tokens[throughOldToken ? 0 : 1]
    if byRemoving { center.removeObserver(token) } else { token.cancel() }
    #expect(Set(log.take()) == (throughOldToken ? ["freed 0"] : ["freed 0", "freed 1"]))
    #expect(tokens[1].isActive == throughOldToken)
    await center.flush()
    #expect(log.values.isEmpty)
  }

  @Test func oldHandlerIsFreedAfterItsLastCall() async {
    for round in 0..<2 {
      center.observe(.number.unique, owner: cell) { [probe = Probe("freed", log: log)] _, _ in
        probe.keep()
        log.add("heard")
      }
      if round == 0 { blockingOnThread { center.post(.number, 1) } }
    }
    await center.flush()
    #expect(log.values == ["heard", "freed"])
  }

  @Test(arguments: [false, true]) func saveOfTheOldDocumentOutlastsTheNewOne(isRemoved: Bool) async
  {
    let (edits, documents) = (
      NotifyTopic.number.debounced(for: .seconds(3600)), [Holder(Probe()), Holder(Probe())]
    )
    let queue = DispatchQueue(label: "test")
    @discardableResult @Sendable nonisolated func open(_ index: Int) -> ObserverToken {
      center.observe(edits.unique, from: documents[index].object, owner: log, on: .queue(queue)) {
        $0.add("document \(index) saved \($1)")
      }
    }
    queue.suspend()
    let last = await onThread {
      open(0)
      center.post(.number, 1, from: documents[0].object)
      return open(1)
    }
    documents[1].drop()
    await withCheckedContinuation { swept in
      center.dispatcher.registry.reclaimer?.tidy { swept.resume() }
    }
    if isRemoved { center.removeObserver(log) }
    queue.resume()
    await center.flush()
    #expect(log.values == (isRemoved ? [] : ["document 0 saved 1"]))
    #expect(last.registration?.isRemoved == true)
  }

  @Test func postThatRacesAChangeOfSenderIsHeardOnce() async {
    let (heard, sender, isOver) = (Log<Int>(), Probe(), Log<Bool>())
    @Sendable nonisolated func observe(from sender: Probe?) {
      center.observe(.number.unique, from: sender, owner: heard) { $0.add($1) }
    }
    await onThread { observe(from: nil) }
    await race(2) { thread in
      while thread == 1, isOver.values.isEmpty {
        for sender in [sender, nil] { observe(from: sender) }
      }
      guard thread == 0 else { return }
      for value in 0..<50_000 { center.post(.number, value, from: sender) }
      isOver.add(true)
    }
    #expect(heard.values.count == 50_000)
    #expect(Set(heard.values).count == 50_000)
  }

  @Test func postsThatRaceReplacementsAreEachHeardOnceAndInOrder() async {
    let heard = Log<Int>()
    @Sendable func observe() {
      center.observe(.number.unique, owner: heard, on: .background) { $0.add($1) }
    }
    observe()
    await race(2) { thread in
      for value in 0..<3000 { if thread == 0 { center.post(.number, value) } else { observe() } }
    }
    await center.flush()
    #expect(heard.values == Array(0..<3000))
  }
}
