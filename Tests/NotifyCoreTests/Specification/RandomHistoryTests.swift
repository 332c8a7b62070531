import Foundation
import NotifyCore
import TestSupport
import Testing

/// Plays random histories on a real center and on `ReferenceCenter`, and compares them after each step.
@MainActor @Suite(.timeLimit(.minutes(2)), .watchdog) struct RandomHistoryTests {
  /// `HISTORY_SEEDS=7` runs that seed alone, and `HISTORY_SEEDS=1-5000` runs many.
  nonisolated static let seeds: ClosedRange<UInt64> = {
    let bounds = ProcessInfo.processInfo.environment["HISTORY_SEEDS"]?.split(separator: "-")
      .compactMap { UInt64($0) }
    return (bounds?.first ?? 1)...(bounds?.last ?? 200)
  }()

  /// Shortening takes long, so it is for the first failure alone.
  private static var hasFailed = false
  /// After a failure, calls may still be running, and they don't keep their `RealCenter`.
  private static var abandoned: [RealCenter] = []

  @available(macOS 26, iOS 26, tvOS 26, watchOS 26, visionOS 26, *)
  @Test(.serialized, arguments: seeds)
  func centerDoesWhatTheReferenceDoes(seed: UInt64) async {
    var history = HistoryGenerator.history(seed: seed)
    guard var fault = await firstFault(in: history, seed: seed) else { return }
    guard !Self.hasFailed else {
      _ = Issue.record("HISTORY_SEEDS=\(seed): \(fault)".withoutModuleNames)
      return
    }
    Self.hasFailed = true
    let deadline = DispatchTime.now() + 60
    for length in [32, 8, 2, 1, 1] {
      for start in stride(from: 0, to: history.count, by: length).reversed() where .now() < deadline
      {
        let shorter = Array(history[..<start] + history.dropFirst(start + length))
        if let found = await firstFault(in: shorter, seed: seed) {
          (history, fault) = (shorter, found)
        }
      }
    }
    Issue.record(
      "HISTORY_SEEDS=\(seed)\n\(history.map { "  \($0)\n" }.joined())\(fault)".withoutModuleNames
    )
  }

  @Test func historiesReachEveryPlaceAndEveryOutcome() {
    let scripts = (1...50).map { ReferenceCenter.play(HistoryGenerator.history(seed: $0)) }
    let transcripts = scripts.flatMap(\.expectations).map(\.transcript)
    let text = Set(transcripts.flatMap { Array($0.keys) + $0.values.joined() }).joined()
    for word in [
      "mainActor", "queue", "operationQueue", "actor(1)", "pool", "another", "cancelled",
      "finished", ">",
    ] {
      #expect(text.contains(word))
    }
    #expect(Set(scripts.flatMap(\.expectations).flatMap(\.innerFlushes)) == [true, false, nil])
    let features = scripts.reduce(into: Set<String>()) { $0.formUnion($1.features) }
    #expect(
      features == ["paused", "replaced in a pause", "resumed", "hastened", "throttled", "stand-in"]
    )
    #expect(scripts.count { $0.putOffCount > 1 } > 25)
    #expect(scripts.contains { $0.expectations.contains { !$0.unfinishedWaits.isEmpty } })
  }

  @available(macOS 26, iOS 26, tvOS 26, watchOS 26, visionOS 26, *)
  private func firstFault(in history: [Step], seed: UInt64) async -> String? {
    let script = ReferenceCenter.play(history)
    let real = RealCenter(Stage(isBridged: seed.isMultiple(of: 2)))
    // A trace changes nothing, and has one first entry for each post that is delivered.
    let entries = Log<String>()
    let tracing =
      seed.isMultiple(of: 3) ? real.center.trace(.all) { entries.add($0.description) } : nil
    let (stage, center, diagnostics) = (real.stage, real.center, real.center.collectDiagnostics())
    let (returned, results) = (Log<Int>(), Log<(String, [String])>())
    var waitCount = 0
    for (position, expected) in script.expectations.enumerated() where stage.faults.values.isEmpty {
      switch expected.step {
      case .run(let place): await stage.run(place)
      case .finish(let place):
        await stage.run(place)
        if stage.resumeFirst(at: place) { await stage.run(place) }
      case .begin(let wait):
        waitCount += 1
        Task.immediate {
          if let result = try? await perform(wait, on: real) { results.add(result) }
          returned.add(position)
        }
        if case .postAndWait(let post) = wait { real.note("posted \(post.id)") }
        stage.settlePool()
      default: real.take(expected.step, after: Label())
      }
      let (found, early) = (
        real.takeTranscript(), expected.unfinishedWaits.intersection(returned.values)
      )
      if found != expected.transcript {
        stage.faults.add(
          "after \(expected.step), expected \(expected.transcript), and found \(found)"
        )
      }
      for wait in early { stage.faults.add("\(script.expectations[wait].step) returned too soon") }
      for (returned, isOver) in zip(real.innerFlushes.values, expected.innerFlushes) {
        if isOver == true { stage.wait(for: "a handler's flush") { !returned.values.isEmpty } }
        if isOver == false, !returned.values.isEmpty {
          stage.faults.add("after \(expected.step), a handler's flush had returned too soon")
        }
      }
    }
    stage.open()
    let deadline = Stage.deadline
    while returned.values.count < waitCount, stage.isBefore(deadline, "a wait") {
      await drainMainQueue()
    }
    guard stage.faults.values.isEmpty else {
      Self.abandoned.append(real)
      return stage.faults.values.first
    }
    stage.finishStreams()
    for stream in real.streams {
      results.add(("stream #\(stream.id)", await stream.labels().map(\.description)))
    }
    let found = Transcript(uniqueKeysWithValues: results.values)
    guard found == script.results else { return "expected \(script.results), and found \(found)" }
    if let surprise = diagnostics.values.first(where: {
      ![.handlerFailed, .taskFailed, .taskReplaced, .sharedUserInfo].contains($0.kind)
    }) {
      return surprise.description
    }
    let tracedCount = entries.values.count { !$0.contains(", later\n") }
    if tracing != nil, tracedCount != script.postCount {
      return "\(tracedCount) of \(script.postCount) posts were traced"
    }
    real.releaseEverything()
    await center.flush()
    return real.fates.lazy.compactMap { fault(in: $0, script) }.first
  }

  private func perform(_ wait: Wait, on real: RealCenter) async throws -> (String, [String])? {
    switch wait {
    case .flush: await real.center.flush()
    case .untilIdle: try await real.center.waitUntilIdle()
    case .postAndWait(let post):
      // This holds the payload until it returns, so nothing is known of where that is freed.
      let parcel = real.parcel(Label().causing(post), isKept: true)
      let report = try await real.center.postAndWait(
        real.topic(post.topic, isSticky: post.way == .sticky),
        parcel
      )
      return (
        "post \(post.id)", ["\(report.handledCount) handled", "\(report.failures.count) failed"]
      )
    }
    return nil
  }

  /// A payload goes where one of its calls ran, or with the post that made or replaced it.
  private func fault(in fate: RealCenter.Fate, _ script: Script) -> String? {
    guard let place = fate.freedAt.values.first else { return "\(fate.name) was never freed" }
    let isInPool =
      place == .pool && fate.label.map { script.placesReached[$0]?.contains(.pool) != true } == true
    return isInPool || (fate.belongsToMainActor && place != .mainActor)
      ? "\(fate.name) was freed at \(place as Any)" : nil
  }
}

extension String {
  fileprivate var withoutModuleNames: Comment {
    let pattern = #"NotifyCoreTests\.(\w+\.)+|Optional"#
    return "\(replacingOccurrences(of: pattern, with: "", options: .regularExpression))"
  }
}
