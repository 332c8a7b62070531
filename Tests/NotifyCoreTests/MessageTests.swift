import Foundation
import NotifyCore
import TestSupport
import Testing

/// Messages with no name of their own.
@Suite(.watchdog) struct MessageTests {
  let center = NotifyCenter()
  let log = Log<String>()

  // MARK: Main-actor messages

  @MainActor @Test func observersRunInOrderBeforeThePostReturns() {
    let tokens = (0..<20).map { number in
      center.addObserver(for: DidSave.self) { [log] in log.add("\(number): \($0.revision)") }
    }
    center.post(DidSave(revision: 7))
    #expect(log.values == (0..<20).map { "\($0): 7" })
    withExtendedLifetime(tokens) {}
  }

  @MainActor @Test func subjectPicksTheObservers() {
    let (mine, other) = (Probe(), Probe())
    let tokens = [
      center.addObserver(of: mine, for: DidSave.self) { [log] in log.add("type \($0.revision)") },
      center.addObserver(of: mine, for: .didSave) { [log] in log.add("id \($0.revision)") },
      center.addObserver(of: Probe.self, for: .didSave) { [log] in log.add("any \($0.revision)") },
    ]
    center.post(DidSave(revision: 1), subject: mine)
    center.post(DidSave(revision: 2), subject: other)
    center.post(DidSave(revision: 3))
    #expect(log.values == ["type 1", "id 1", "any 1", "any 2", "any 3"])
    withExtendedLifetime(tokens) {}
  }

  @MainActor @Test func observationEndsWithItsTokenOrItsSubject() {
    let subject = Holder(Probe("subject", log: log))
    let removed = center.addObserver(for: DidSave.self) { [log] _ in log.add("removed") }
    _ = center.addObserver(for: DidSave.self) { [log] _ in log.add("released") }
    let orphan = center.addObserver(of: subject.object, for: .didSave) { _ in }
    center.removeObserver(removed)
    center.removeObserver(removed)
    subject.drop()
    center.post(DidSave(revision: 1))
    #expect(log.values == ["subject"])
    #expect(!orphan.isActive)
  }

  @MainActor @Test func anotherCenterRefusesTheToken() {
    let other = NotifyCenter()
    let diagnostics = other.collectDiagnostics()
    let token = center.addObserver(for: DidSave.self) { [log] _ in log.add("heard") }
    other.removeObserver(token)
    center.post(DidSave(revision: 1))
    #expect(log.values == ["heard"])
    #expect(diagnostics.kinds == [.invalidArgument])
    withExtendedLifetime(token) {}
  }

  @MainActor @Test func observerRunsAheadOfItsOwnersQueuedCalls() {
    let tokens = [
      center.observe(.number) { [log] in log.add("number \($0)") },
      center.addObserver(for: DidSave.self) { [log] _ in log.add("message") },
    ]
    blockingOnThread { center.post(.number, 1) }
    center.post(DidSave(revision: 1))
    #expect(log.values == ["message"])
    withExtendedLifetime(tokens) {}
  }

  @MainActor @Test func otherObserversNeverGetAMainActorMessage() {
    let (events, subject) = (center.collect(.all), Probe())
    center.post(DidSave(revision: 1), subject: subject)
    center.post(DidSync(revision: 2))
    #expect(events.values.map(\.name) == ["NotifyCoreTests.DidSave", "NotifyCoreTests.DidSync"])
    #expect(events.values[0].data == nil)
    #expect(events.values[0].sender as? Probe === subject)
    #expect((events.values[1].data as? DidSync)?.revision == 2)
  }

  // MARK: Async messages

  @Test func asyncObserverGetsOneMessageAtATimeAndTheFlushWaits() async {
    let (started, gate) = (Gate(), Gate())
    let token = center.addObserver(for: DidSync.self) { [log] message in
      log.add("begin \(message.revision)")
      started.open()
      await gate.wait()
      log.add("end \(message.revision)")
    }
    for revision in 0..<20 { center.post(DidSync(revision: revision)) }
    await started.wait()
    #expect(!center.flush(blockingUntil: .now()))
    gate.open()
    await center.flush()
    #expect(log.values == (0..<20).flatMap { ["begin \($0)", "end \($0)"] })
    withExtendedLifetime(token) {}
  }

  @Test func subjectPicksTheAsyncObservers() async throws {
    let (mine, other) = (Probe(), Probe())
    let tokens = [
      center.addObserver(of: mine, for: DidSync.self) { [log] in log.add("type \($0.revision)") },
      center.addObserver(of: mine, for: .didSync) { [log] in log.add("id \($0.revision)") },
      center.addObserver(of: Probe.self, for: .didSync) { [log] in log.add("any \($0.revision)") },
    ]
    center.post(DidSync(revision: 1), subject: mine)
    center.post(DidSync(revision: 2), subject: other)
    center.post(DidSync(revision: 3))
    try await center.waitUntilIdle(timeout: .seconds(3600))
    #expect(log.values.sorted() == ["any 1", "any 2", "any 3", "id 1", "type 1"])
    withExtendedLifetime((tokens, mine)) {}
  }

  @Test func asyncObserversOnOneActorStartInOrder() async {
    let tokens = (0..<5).map { number in
      center.addObserver(for: DidSync.self) { @MainActor [log] _ in log.add("\(number)") }
    }
    center.post(DidSync(revision: 1))
    await center.flush()
    #expect(log.values == ["0", "1", "2", "3", "4"])
    withExtendedLifetime(tokens) {}
  }

  @Test func topicOfItsNameTakesOptionsAndWaits() async throws {
    let topic = NotifyTopic<DidSync>(name: DidSync.name.rawValue)
    let token = center.addObserver(for: DidSync.self) { [log] in log.add("\($0.revision)") }
    #expect(try await center.postAndWait(topic, DidSync(revision: 1)).handledCount == 1)
    #expect(log.values == ["1"])
    let even = center.record(topic.filter { $0.revision.isMultiple(of: 2) })
    for revision in 2...4 { center.post(DidSync(revision: revision)) }
    #expect(even.values.map(\.revision) == [2, 4])
    withExtendedLifetime(token) {}
  }

  // MARK: Sequences

  @Test func eachLoopHearsWhatIsPostedWhileItRuns() async {
    let messages = center.messages(for: DidSync.self)
    center.post(DidSync(revision: 1))
    var first = messages.makeAsyncIterator()
    center.post(DidSync(revision: 2))
    var second = messages.makeAsyncIterator()
    center.post(DidSync(revision: 3))
    #expect(await [first.next(), first.next(), second.next()].map { $0?.revision } == [2, 3, 3])
  }

  @Test func sequenceLosesNothingByDefault() async {
    let subject = Probe()
    let iterators = [
      center.messages(for: DidSync.self), center.messages(of: subject, for: .didSync),
      center.messages(of: Probe.self, for: .didSync),
    ].map { $0.makeAsyncIterator() }
    for revision in 0..<100 { center.post(DidSync(revision: revision), subject: subject) }
    for var iterator in iterators { #expect(await iterator.next()?.revision == 0) }
    withExtendedLifetime(subject) {}
  }

  @Test func bufferSizeDropsTheOldestAndCountsThem() async {
    var iterator = center.messages(for: DidSync.self, bufferSize: 2).makeAsyncIterator()
    for revision in 1...5 { center.post(DidSync(revision: revision)) }
    #expect(center.summary.contains("3 dropped"))
    #expect(await [iterator.next(), iterator.next()].map { $0?.revision } == [4, 5])
  }

  @Test(arguments: [0, -1]) func bufferSizeBelowOneIsRefused(size: Int) async {
    let diagnostics = center.collectDiagnostics()
    var iterator = center.messages(for: DidSync.self, bufferSize: size).makeAsyncIterator()
    center.post(DidSync(revision: 1))
    #expect(await iterator.next() == nil)
    #expect(diagnostics.values.map { $0.description.contains("bufferSize:") } == [true])
  }

  @Test func loopEndsWithItsSubjectAndNeverHearsAnother() async {
    let subject = Holder(Probe())
    let messages = center.messages(of: subject.object, for: DidSync.self)
    var early = messages.makeAsyncIterator()
    subject.drop()
    var late = messages.makeAsyncIterator()
    center.post(DidSync(revision: 1))
    await center.flush()
    #expect(await [early.next(), late.next()].allSatisfy { $0 == nil })
  }

  @Test func releasingTheIteratorEndsTheObservation() {
    let messages = center.messages(for: DidSync.self)
    withExtendedLifetime(messages.makeAsyncIterator()) {
      #expect(center.observerCount(for: .named(DidSync.name)) == 1)
    }
    #expect(center.observerCount(for: .named(DidSync.name)) == 0)
  }

  @Test func cancellingItsTaskEndsALoop() async {
    let loop = Task { await center.messages(for: DidSync.self).reduce(0) { count, _ in count + 1 } }
    loop.cancel()
    #expect(await loop.value == 0)
    #expect(center.summary == "No observers.")
  }

  // MARK: Names

  private enum Elsewhere {
    struct DidSave: NotifyCenter.MainActorMessage { typealias Subject = Probe }
  }

  private struct Tagged<Tag>: NotifyCenter.MainActorMessage { typealias Subject = Probe }

  @MainActor @Test func typesWithOneShortNameShareNothing() {
    var (tokens, messages): ([ObserverToken], [any NotifyCenter.MainActorMessage]) = ([], [])
    @MainActor func add<Message: NotifyCenter.MainActorMessage>(_ message: Message)
    where Message.Subject == Probe {
      let number = messages.count
      tokens.append(center.addObserver(for: Message.self) { [log] _ in log.add("\(number)") })
      messages.append(message)
    }
    add(DidSave(revision: 1))
    add(Elsewhere.DidSave())
    do {
      struct DidSave: NotifyCenter.MainActorMessage { typealias Subject = Probe }
      add(DidSave())
    }
    do {
      struct DidSave: NotifyCenter.MainActorMessage { typealias Subject = Probe }
      add(DidSave())
    }
    add(Tagged<DidSave>())
    add(Tagged<Elsewhere.DidSave>())
    let (diagnostics, short) = (center.collectDiagnostics(), center.collect("DidSave"))
    for message in messages { center.post(message) }
    #expect(log.values == ["0", "1", "2", "3", "4", "5"])
    #expect(diagnostics.values.isEmpty && short.values.isEmpty)
    withExtendedLifetime(tokens) {}
  }

  private struct Deeper<Inner>: NotifyCenter.AsyncMessage { typealias Subject = Probe }

  @Test func threadsThatMeetNewTypesTogetherAgreeOnThem() async {
    let events = center.collect(.all)
    @Sendable func post<Inner>(_: Inner.Type, remaining: Int) {
      center.post(Deeper<Inner>())
      guard remaining > 1 else { return }
      post(Deeper<Inner>.self, remaining: remaining / 2)
      post([Inner].self, remaining: remaining / 2)
    }
    await race(4) { _ in post(Int.self, remaining: 256) }
    let counts = Dictionary(grouping: events.values, by: \.name).values.map(\.count)
    #expect(counts == Array(repeating: 4, count: 511))
    #expect(
      events.values.allSatisfy { $0.name == $0.data.map { String(reflecting: type(of: $0)) } }
    )
  }

  @MainActor @Test func notificationUnderItsNameIsReported() async {
    let diagnostics = center.collectDiagnostics()
    let tokens = [
      center.addObserver(for: DidSave.self) { [log] _ in log.add("heard") },
      center.addObserver(for: DidSync.self) { [log] _ in log.add("heard") },
    ]
    center.post(name: DidSave.name, object: nil)
    center.post(name: DidSync.name, object: nil)
    await center.flush()
    #expect(log.values.isEmpty)
    #expect(
      diagnostics.values.map { $0.description.contains("a name of its own") } == [true, true]
    )
    withExtendedLifetime(tokens) {}
  }

  // MARK: Inspection

  @MainActor @Test func traceAndSummaryGiveTheCallersLines() {
    let subject = Probe()
    let tracing = center.trace(.named(DidSave.name)) { [log] in log.add("\($0)") }
    let (any, line) = (center.addObserver(for: DidSave.self) { _ in }, #line)
    let one = center.addObserver(of: subject, for: .didSave) { _ in }
    center.post(DidSave(revision: 1))
    #expect(
      log.values == [
        """
        #1 "NotifyCoreTests.DidSave" posted at \(#fileID):\(line + 2)
          called          \(#fileID):\(line)
          another sender  \(#fileID):\(line + 1)
        """
      ]
    )
    #expect(
      center.summary == """
        NotifyCoreTests.DidSave
          priority 0, on the main actor, \(#fileID):\(line)
          priority 0, from Probe, on the main actor, \(#fileID):\(line + 1)
        """
    )
    withExtendedLifetime((tracing, any, one, subject)) {}
  }

  @Test func traceAndSummaryCoverAsyncMessages() {
    let tracing = center.trace(.all) { [log] in log.add("\($0)") }
    let (token, line) = (center.addObserver(for: DidSync.self) { _ in }, #line)
    let iterator = center.messages(for: DidSync.self).makeAsyncIterator()
    #expect(center.summary.hasSuffix("\(line)\n  priority 0, \(#fileID):\(line + 1)"))
    center.post(DidSync(revision: 1))
    #expect(
      log.values == [
        """
        #1 "NotifyCoreTests.DidSync" posted at \(#fileID):\(line + 3)
          queued          \(#fileID):\(line)
          called          \(#fileID):\(line + 1)
        """
      ]
    )
    withExtendedLifetime((tracing, token, iterator)) {}
  }
}
