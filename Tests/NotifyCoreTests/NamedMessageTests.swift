import Foundation
import NotifyCore
import TestSupport
import Testing

/// Its name is the very text of the default.
struct SpelledOut: NotifyCenter.AsyncMessage {
  typealias Subject = Probe
  static let name = Notification.Name("NotifyCoreTests.SpelledOut")
}

#if os(Linux) && compiler(>=6.3)
  struct OfBothKinds: NotifyCenter.MainActorMessage, NotificationCenter.MainActorMessage {
    typealias Subject = Probe
  }

  struct SpelledOutOfBothKinds: NotifyCenter.AsyncMessage, NotificationCenter.AsyncMessage {
    typealias Subject = Probe
    static let name = Notification.Name("NotifyCoreTests.SpelledOutOfBothKinds")
  }

  enum Theirs {
    final class Nested {
      struct Message: NotificationCenter.MainActorMessage { typealias Subject = Probe }
    }
    struct Generic<Tag>: NotificationCenter.MainActorMessage { typealias Subject = Probe }
    fileprivate struct Private: NotificationCenter.MainActorMessage { typealias Subject = Probe }
  }

  extension FileHandle {
    struct InExtension: NotificationCenter.MainActorMessage { typealias Subject = Probe }
  }

  private struct Twin<Other>: NotifyCenter.MainActorMessage {
    typealias Subject = Probe
    static var name: Notification.Name { .init(String(reflecting: Other.self)) }
  }
#endif

/// Messages among notifications.
@Suite(.watchdog) struct NamedMessageTests {
  let foundation = NotificationCenter()
  let log = Log<String>()

  func makeCenter(isBridged: Bool = true) -> NotifyCenter {
    isBridged ? NotifyCenter(bridging: foundation) : NotifyCenter()
  }

  @MainActor @Test(arguments: [false, true])
  func oldObserversHearItOnceAndFindOnlyItsUserInfo(isBridged: Bool) {
    let (center, subject) = (makeCenter(isBridged: isBridged), Probe())
    @Sendable func describe(_ notification: Notification) {
      let object = notification.object.map { $0 as? Probe === subject ? "subject" : "other" }
      log.add("\(notification.userInfo as? [String: Int] ?? [:]) from \(object ?? "nobody")")
    }
    center.addObserver(forName: .number, object: nil, queue: nil, using: describe)
    center.addObserver(log, name: .number, object: nil) { describe($1) }
    let direct = foundation.addObserver(forName: .number, object: nil, queue: nil, using: describe)
    center.post(DidCount(count: 1), subject: subject)
    center.post(DidTally(count: 2))
    let expected = [#"["count": 1] from subject"#, #"["count": 2] from nobody"#]
    #expect(log.values == expected.flatMap { repeatElement($0, count: isBridged ? 3 : 2) })
    foundation.removeObserver(direct)
  }

  @MainActor @Test(arguments: [false, true])
  func itsOwnObserversGetItAsPostedAndOthersConverted(isBridged: Bool) async {
    let (center, counts, tallies) = (
      makeCenter(isBridged: isBridged), Log<DidCount>(), Log<DidTally>()
    )
    let tokens = [
      center.addObserver(for: DidCount.self) { counts.add($0) },
      center.addObserver(for: DidTally.self) { tallies.add($0) },
    ]
    center.post(DidCount(count: 1, note: "posted"))
    center.post(DidTally(count: 2, note: "posted"))
    center.post(name: .number, object: nil, userInfo: ["count": 3])
    #expect(counts.values == [.init(count: 1, note: "posted"), .init(count: 2), .init(count: 3)])
    await center.flush()
    #expect(tallies.values == [.init(count: 1), .init(count: 2, note: "posted"), .init(count: 3)])
    withExtendedLifetime(tokens) {}
  }

  @MainActor @Test func observersOfASubjectHearItsOldPosts() async {
    let (center, subject) = (makeCenter(), Probe())
    let token = center.addObserver(of: subject, for: DidCount.self) { [log] in
      log.add("\($0.count)")
    }
    var iterator = center.messages(of: subject, for: DidTally.self).makeAsyncIterator()
    foundation.post(name: .number, object: nil, userInfo: ["count": 1])
    foundation.post(name: .number, object: subject, userInfo: ["count": 2])
    #expect(log.values == ["2"])
    #expect(await iterator.next()?.count == 2)
    withExtendedLifetime((token, subject)) {}
  }

  @MainActor @Test func notificationFromAnotherThreadIsConvertedOnTheMainActorInItsTurn() {
    let center = makeCenter()
    let token = center.addObserver(for: DidCount.self) { [log] in log.add("\($0.count)") }
    blockingOnThread { foundation.post(name: .number, object: nil, userInfo: ["count": 1]) }
    #expect(log.values.isEmpty)
    center.post(DidCount(count: 2))
    #expect(log.values == ["1", "2"])
    withExtendedLifetime(token) {}
  }

  @MainActor @Test func onlyAMessageThatIsMadeLaterIsWarnedOfSharedUserInfo() async {
    let center = makeCenter()
    let (diagnostics, line) = (center.collectDiagnostics(), #line + 1)
    let later = center.addObserver(for: DidCount.self) { _ in }
    let atOnce = center.addObserver(for: DidTally.self) { _ in }
    blockingOnThread {
      foundation.post(name: .number, object: nil, userInfo: ["count": 1, "model": Probe()])
    }
    await center.flush()
    #expect(diagnostics.kinds == [.sharedUserInfo])
    #expect(diagnostics.values.allSatisfy { $0.description.contains(":\(line) ") })
    withExtendedLifetime((later, atOnce)) {}
  }

  @MainActor @Test func notificationThatMakesNoMessageIsReportedAndTraced() async {
    let center = makeCenter()
    let (diagnostics, entries) = (center.collectDiagnostics(), Log<String>())
    let tokens = [
      center.addObserver(for: DidCount.self) { [log] _ in log.add("heard") },
      center.addObserver(for: DidTally.self) { [log] _ in log.add("heard") },
      center.trace(.number) { entries.add("\($0)") },
    ]
    foundation.post(name: .number, object: nil)
    blockingOnThread { foundation.post(name: .number, object: nil) }
    await center.flush()
    #expect(log.values.isEmpty)
    #expect(diagnostics.kinds == Array(repeating: .payloadMismatch, count: 4))
    #expect(diagnostics.values.allSatisfy { $0.description.contains("makeMessage returned nil") })
    #expect(
      diagnostics.values.prefix(2).allSatisfy { $0.description.hasSuffix("posted by Foundation.") }
    )
    #expect(entries.values.map { $0.contains("makeMessage returned nil") } == [true, false, true])
    #expect(entries.values.map { $0.contains("not decoded") } == [true, true, false])
    withExtendedLifetime(tokens) {}
  }

  @MainActor @Test func observerThatGetsNoMessageIsNotCountedAndLearnsThePoster() async throws {
    let center = makeCenter()
    let (diagnostics, line) = (center.collectDiagnostics(), #line + 2)
    let token = center.addObserver(for: DidCount.self) { _ in }
    center.post(name: .number, object: nil)
    #expect(diagnostics.values.map { $0.description.hasSuffix(":\(line).") } == [true])
    let queued = Task.detached { try await center.postAndWait(.number, 1) }
    for report in [try await queued.value, try await center.postAndWait(.number, 1)] {
      #expect(report.handledCount == 0 && report.failures.isEmpty)
    }
    #expect(diagnostics.values.count == 3)
    withExtendedLifetime(token) {}
  }

  @MainActor @Test func observerOfAClassGetsItsSubclass() {
    class Base: NotifyCenter.MainActorMessage {
      typealias Subject = Probe
      static var name: Notification.Name { .number }
    }
    final class Derived: Base {}
    let center = makeCenter()
    let token = center.addObserver(for: Base.self) { [log] in log.add("\(type(of: $0))") }
    center.post(Derived())
    #expect(log.values == ["Derived"])
    withExtendedLifetime(token) {}
  }

  @MainActor @Test func mainActorMessageIsHiddenFromOthersAndFreedThere() async {
    struct Selected: NotifyCenter.MainActorMessage {
      typealias Subject = Probe
      static var name: Notification.Name { .number }
      let secret = "secret"
      let model: Probe

      /// Freeing the first object lets the main actor catch up before the second goes.
      static func makeNotification(_ message: Self) -> Notification {
        let stall = Probe { _ in if !isOnMainActor { DispatchQueue.main.sync {} } }
        return Notification(name: name, userInfo: ["objects": (stall, message.model)])
      }
    }
    let center = makeCenter()
    let events = center.collect(.named(.number))
    center.post(
      Selected(model: Probe { [log] _ in log.add(isOnMainActor ? "freed" : "freed elsewhere") })
    )
    await onThread { [log] in
      var text = ""
      dump(events.values, to: &text)
      log.add(events.values[0].data == nil && !text.contains("secret") ? "hidden" : "shown")
      events.take()
    }
    await drainMainQueue()
    #expect(log.values == ["hidden", "freed"])
  }

  @Test func anotherCenterOnTheBridgeHearsItConverted() async {
    var iterator = makeCenter().messages(for: DidTally.self).makeAsyncIterator()
    #expect(await iterator.next() == nil, "A loop doesn't keep its center.")
    let other = makeCenter()
    iterator = other.messages(for: DidTally.self).makeAsyncIterator()
    makeCenter().post(DidTally(count: 1, note: "posted"))
    #expect(await iterator.next() == DidTally(count: 1))
    withExtendedLifetime(other) {}
  }

  // MARK: What leaves the center

  @MainActor @Test func onlyADeclaredNameLeavesTheCenter() {
    let center = makeCenter()
    let spy = foundation.addObserver(forName: nil, object: nil, queue: nil) { [log] in
      log.add($0.name.rawValue)
    }
    center.post(DidSave(revision: 1))
    center.post(DidSync(revision: 1), subject: Probe())
    center.post(SpelledOut())
    #expect(log.values == ["NotifyCoreTests.SpelledOut"])
    foundation.removeObserver(spy)
  }

  @Test func nameThatIsMadeOfAnothersDefaultIsItsOwn() {
    struct Borrower: NotifyCenter.AsyncMessage {
      typealias Subject = Probe
      static var name: Notification.Name { DidSync.name }
    }
    let spy = foundation.addObserver(forName: DidSync.name, object: nil, queue: nil) { [log] _ in
      log.add("heard")
    }
    makeCenter().post(Borrower())
    #expect(log.values == ["heard"])
    foundation.removeObserver(spy)
  }

  #if os(Linux) && compiler(>=6.3)
    @MainActor @Test func typeOfBothKindsMeetsEachCentersOwnObservers() async {
      let center = makeCenter()
      let ours = [
        center.addObserver(for: OfBothKinds.self) { [log] _ in log.add("ours") },
        center.addObserver(for: SpelledOutOfBothKinds.self) { [log] _ in log.add("ours, async") },
        center.trace(.named(OfBothKinds.name)) { _ in }, center.observe(.all) { _ in },
      ]
      let theirs = foundation.addObserver(for: OfBothKinds.self) { [log] _ in log.add("theirs") }
      var iterator = foundation.messages(for: SpelledOutOfBothKinds.self).makeAsyncIterator()
      center.post(OfBothKinds())
      foundation.post(OfBothKinds())
      center.post(SpelledOutOfBothKinds())
      foundation.post(SpelledOutOfBothKinds())
      await center.flush()
      #expect(log.values == ["ours", "theirs", "ours, async"])
      #expect(await iterator.next(isolation: #isolation) != nil)
      withExtendedLifetime((ours, theirs)) {}
    }

    @MainActor @Test func messageThatTakesTheNameOfOneOfFoundationsNeverMeetsIt() {
      let center = makeCenter()
      @MainActor func check<Other: NotificationCenter.MainActorMessage>(_ other: Other)
      where Other.Subject == Probe {
        let ours = center.addObserver(for: Twin<Other>.self) { [log] _ in log.add("ours") }
        let theirs = foundation.addObserver(for: Other.self) { [log] _ in log.add("theirs") }
        center.post(Twin<Other>())
        foundation.post(other)
        #expect(log.take() == ["ours", "theirs"])
        withExtendedLifetime((ours, theirs)) {}
      }
      check(OfBothKinds())
      check(Theirs.Nested.Message())
      check(Theirs.Generic<Int>())
      check(Theirs.Private())
      check(FileHandle.InExtension())
    }
  #endif
}
