import Foundation
import PriorityTasks
import PubSub
import TestSupport
import Testing

private final class Downloader: PubSubParticipant {
  let notifyCenter: NotifyCenter

  init(_ center: NotifyCenter) { notifyCenter = center }
}

private struct DiskFull: Error {}

@MainActor @Suite(.timeLimit(.minutes(2)), .watchdog) struct TraceTests {
  let foundation = NotificationCenter()
  let center: NotifyCenter
  let entries = Log<NotifyCenter.TraceEntry>()

  init() { center = NotifyCenter(bridging: foundation) }

  /// With this file's name taken out.
  var lines: [String] {
    entries.take().flatMap { $0.description.components(separatedBy: "\n") }
      .map { $0.replacingOccurrences(of: #fileID, with: "") }
  }

  @Test func manualShowsARealTrace() async throws {
    let progress = NotifyTopic<Int>(name: "download.progress")
    let (downloader, other, screen, hidden) = (Downloader(center), Probe(), Probe(), Probe())
    center.observe(progress, owner: screen, fileID: "App/Badge.swift", line: 12) { _, _ in }
    center.observe(progress.latest, owner: screen, fileID: "App/DownloadList.swift", line: 25) {
      _,
      _ in
    }
    center.observe(
      progress.filter { $0 == 100 },
      owner: screen,
      fileID: "App/Player.swift",
      line: 48
    ) { _, _ in }
    center.observe(progress, from: other, owner: screen, fileID: "App/Cell.swift", line: 19) {
      _,
      _ in
    }
    center.observe(progress, owner: hidden, fileID: "App/Settings.swift", line: 30) { _, _ in }
    center.observe(
      progress,
      owner: downloader,
      on: .queue(.main),
      fileID: "App/Cache.swift",
      line: 8
    ) { _, _ in
      throw DiskFull()
    }
    center.pause(hidden)
    let diagnostics = center.collectDiagnostics()
    let tracing = center.trace(progress) { entries.add($0) }
    downloader.publish(progress, 40, fileID: "App/Downloader.swift", line: 64)
    await center.flush()
    withExtendedLifetime((tracing, diagnostics, other, screen, hidden)) {}
    let manual = try String(
      contentsOf: URL(fileURLWithPath: #filePath + "/../../../docs/notify-core.md").standardized,
      encoding: .utf8
    )
    let text = lines.joined(separator: "\n")
    #expect(manual.contains("```text\n\(text)\n```"), "\(text)")
  }

  @Test func heldDroppedUndecodedAndDeadObserversAreTold() async {
    let (owner, diagnostics) = (Probe(), center.collectDiagnostics())
    let token = center.observe(.number.debounced(for: .seconds(60)), owner: owner, line: 1) {
      _,
      _ in
    }
    center.observe(NotifyTopic<String>(name: "number"), owner: owner, line: 2) { _, _ in }
    center.observe(.other.or(.number.filter { $0 > 1 }), owner: owner, line: 3) { _, _ in }
    center.tasks(for: .number).add("a", onFailure: .stop, owner: owner, line: 4) { _, _ in
      throw DiskFull()
    }
    center.tasks(for: .number).add("b", owner: owner, line: 5) { _, _ in }
    let tracing = center.trace(.number) { entries.add($0) }
    center.post(.number, 1, line: 10)
    #expect(
      lines == [
        "#1 \"number\" posted at :10", "  held            :1", "  not decoded     :2",
        "  filtered out    :3",
        "  failed          :4, task \"a\", threw DiskFull",
        "  dropped         :5, task \"b\", its list has stopped",
      ]
    )
    center.post(.number, 2, line: 11)
    #expect(
      lines.prefix(2) == [
        "#1 \"number\" posted at :10, later", "  dropped         :1, a newer post came",
      ]
    )
    token.cancel()
    await center.flush()
    #expect(lines == ["#2 \"number\" posted at :11, later", "  dropped         :1, it has ended"])
    withExtendedLifetime((owner, tracing, diagnostics)) {}
  }

  @Test func ownerThatHasGoneIsNamedAsTheReason() {
    let (center, owner) = (NotifyCenter(), Holder(Probe()))
    let tracing = center.trace(.number) { entries.add($0) }
    center.observe(.number, owner: owner.object, line: 1) { _, _ in }
    // A sweep would remove the observer, and the main actor makes none before this returns.
    owner.drop()
    center.post(.number, 1)
    #expect(lines.last == "  dropped         :1, its owner is gone")
    tracing.cancel()
  }

  @Test(arguments: [false, true])
  func everyWayOfPostingIsNamed(tracesAll: Bool) async throws {
    let (heard, sender) = (center.collect("number"), Downloader(center))
    let encoded = NotifyTopic<Int>(decoding: .number) { _ in
      nil
    } encoding: { _, _ in
    }
    let tracing = center.trace(tracesAll ? .all : "number") { entries.add($0) }
    center.post(name: .number, object: sender, line: 1)
    center.post(Notification(name: .number, object: "a value"), line: 2)
    foundation.post(name: .number, object: nil)
    center.post(encoded, 1, line: 3)
    sender.publish("number", line: 4)
    center.post(MainActorTopic<Void>(name: "number"), line: 5)
    try await center.postAndWait(.number, 1, line: 6)
    center.post(NotifyTopic(name: "number", sticky: true), 1, line: 7)
    _ = center.collect(NotifyTopic<Int>(name: "number", sticky: true))
    #expect(
      lines.filter { $0.hasPrefix("#") }.map { $0.dropFirst(12) } == [
        "posted at :1 from Downloader", "posted at :2 from String", "posted by Foundation",
        "posted at :3",
        "posted at :4 from Downloader", "posted at :5", "posted at :6", "posted at :7", "replayed",
      ]
    )
    #expect(heard.values.count == 8)
    tracing.cancel()
  }

  @Test func postThatABlockMakesInFoundationIsNotTakenForItsCause() {
    let block = center.addObserver(forName: .other, object: nil, queue: nil, line: 1) { _ in
      foundation.post(name: .number, object: nil)
    }
    let tracing = center.trace(.number.or(.other)) { entries.add($0) }
    center.post(name: .other, object: nil, line: 2)
    #expect(
      Set(lines.map { $0.hasPrefix("#") ? $0.dropFirst(3) : $0[...] }) == [
        "\"other\" posted at :2", "  called          :1, by Foundation",
        "\"number\" posted by Foundation",
        "  no observers",
      ]
    )
    center.removeObserver(block)
    tracing.cancel()
  }

  @Test func traceIsNoObserverAndEndsWithItsToken() {
    let all = center.collect(.all)
    do {
      let tracing = center.trace(.number) { entries.add($0) }
      #expect(tracing.isActive && center.observerCount(for: .number) == 0)
      #expect(!center.summary.contains("number"))
      foundation.post(name: .number, object: nil)
      center.post(.other, 1)
      #expect(entries.take().map(\.topicName) == ["number"])
      #expect(all.values.map(\.name) == ["other"])
      withExtendedLifetime(tracing) {}
    }
    center.post(.number, 1)
    #expect(entries.values.isEmpty)
  }

  @Test func eachTraceGetsThePostOnceAndItsOwnPostsAreNotTraced() {
    let tracings = [
      center.trace(.number) { entries.add($0) },
      center.trace(.all) {
        entries.add($0)
        center.post(.other, 1)
      },
    ]
    center.post(.number, 1)
    #expect(entries.values.map(\.topicName) == ["number", "number"])
    withExtendedLifetime(tracings) {}
  }

  @Test func noPayloadIsShownAndNoTextBreaksALine() {
    struct Rejected: Error { let payload: String }
    let (topic, diagnostics) = (
      NotifyTopic<String>(name: "a\nb\u{2028}\u{1B}[2J"), center.collectDiagnostics()
    )
    center.tasks(for: topic).add("c\r\nd", fileID: "e\nf") { throw Rejected(payload: $0) }
    let tracing = center.trace(topic) { entries.add($0) }
    center.post(topic, "secret")
    for text in [entries.values[0].description, center.summary] {
      #expect(!text.contains("secret") && !text.contains("\u{1B}"))
      #expect(
        text.split(whereSeparator: \.isNewline).count {
          !$0.contains("diagnostics") && !$0.contains("Fixtures")
        } == 2
      )
    }
    withExtendedLifetime((tracing, diagnostics)) {}
  }

  @Test func mismatchNamesThePosterWithNoTrace() {
    let (diagnostics, heard) = (
      center.collectDiagnostics(), center.collect(.anyOf(.number.filter { $0 > 0 }))
    )
    let typed = center.collect(.number)
    center.post(NotifyTopic(name: "number"), "one", line: 1)
    center.post(name: .number, object: nil, line: 2)
    foundation.post(name: .number, object: nil)
    let origins = ["at \(#fileID):1.", "at \(#fileID):2.", "by Foundation."].flatMap { [$0, $0] }
    #expect(diagnostics.values.count == 6)
    #expect(
      zip(diagnostics.values, origins).allSatisfy { $0.description.hasSuffix("was posted \($1)") }
    )
    #expect(heard.values.isEmpty && typed.values.isEmpty)
  }
}
