import Foundation
import NotifyCore

/// Measures, and prints Markdown tables.
@MainActor struct Report {
  let effort: Contest.Effort
  let bulkCount: Int

  /// Returns the speed-ups, for the chart.
  func printComparisons(
    _ comparisons: [Comparison],
    matching filter: String?
  ) -> [(Comparison, speedup: Double)] {
    printHeader("Work, observers", "Against", "Ours, ns", "Theirs, ns", "Speed-up")
    return comparisons.filter { filter.map("\($0.work) \($0.rival)".contains) ?? true }.map {
      comparison in
      let times: (ours: Double, theirs: Double) = Contest(comparison.contestants(), effort)
        .medianRound()
      // So that what this row leaves behind is not swept during the next.
      _ = NotifyCenter.default.flush(blockingUntil: .distantFuture)
      let speedup: Double = times.theirs / times.ours
      printRow([
        comparison.work, comparison.rival, rounded(times.ours), rounded(times.theirs),
        "**\(rounded(speedup))×**",
      ])
      return (comparison, speedup)
    }
  }

  func printPostsByAudience() {
    printHeader("Observers", "Threads", "Ours, ns", "Floor, ns", "Mutex, ns", "Foundation, ns")
    for observers in [0, 1, 10, 100, 1_000] {
      let scenes: [Scene] = [Scene.typed, Scene.floor, Scene.mutex, Scene.foundation].map {
        $0(observers)
      }
      let contest: Contest = .init(
        scenes.map(\.onEachCoreInTurn) + scenes.map(\.onBothCores),
        effort
      )
      for ours in [0, scenes.count] {
        printRow(
          [observers.formatted(), ours == 0 ? "1" : "2"]
            + (0...3).map { rounded(contest.nanoseconds(ours + $0)) }
        )
      }
    }
  }

  /// Prints what doesn't depend on timing, and returns whether all of it is within its limit.
  func printCounts() -> Bool {
    let rows: [(what: String, value: Double, limit: Double?)] = [
      ("allocations in a typed post to 10", Scene.typed(10).allocationsPerPost, 0),
      ("the same, with weak owners", Scene.owned(10).allocationsPerPost, 0),
      ("the same, with a sender filter", Scene.filtered(crowd: 10).allocationsPerPost, 0),
      ("the same, to priority tasks", Scene.tasks(10).allocationsPerPost, 0),
      ("the same, to main-actor owners", Scene.screens(10).allocationsPerPost, 0),
      (
        "the same, with a filter", Scene.listeners(10) { $0.filter { $0 >= 0 } }.allocationsPerPost,
        0
      ),
      ("the same, on a sticky topic", Scene.listeners(10, sticky: true).allocationsPerPost, 1),
      ("allocations in notify to 10", Scene.protocolObservers(10).allocationsPerPost, 0),
      ("allocations in a string publish to 10", Scene.subscribers(10).allocationsPerPost, 1),
      ("allocations in Foundation's post to 10", Scene.foundation(10).allocationsPerPost, nil),
      (
        "heap bytes for each observer, with token and closure",
        Registrations.typed(100_000).heapBytesEach, 400
      ),
      ("the same, with an owner each", Registrations.owned(100_000).heapBytesEach, 400),
      ("the same in Foundation", Registrations.foundation(100_000).heapBytesEach, nil),
    ]
    printHeader("Count", "Value", "Limit")
    for row in rows {
      printRow([row.what, row.value == 0 ? "0" : rounded(row.value), row.limit?.formatted() ?? ""])
    }
    // A counter that sees none of Foundation's allocations is broken.
    return rows.allSatisfy { row in row.limit.map { row.value <= $0 } ?? (row.value > 0) }
  }
}

func printHeader(_ titles: String...) {
  print()
  printRow(titles)
  printRow(titles.map { _ in "---" })
}

func printRow(_ cells: [String]) {
  print("| \(cells.joined(separator: " | ")) |")
  fflush(nil)
}

func rounded(_ value: Double) -> String {
  value.formatted(.number.precision(.fractionLength(value < 3 ? 2 : value < 30 ? 1 : 0)))
}
