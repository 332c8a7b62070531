import Foundation
import ProcessProbe
import Synchronization

/// Does some work a number of times, checks it, and returns the seconds for each item of it.
typealias Contestant = (_ repetitions: Int) -> Double

/// The times of several contestants, measured in turn in each of several rounds.
struct Contest {
  struct Effort {
    let rounds: Int
    let secondsPerTurn: Double
  }

  /// Seconds for one item, by contestant and round.
  private let times: [[Double]]

  init(_ contestants: [Contestant], _ effort: Effort) {
    let repetitions: [Int] = contestants.map { Self.calibrate($0, to: effort.secondsPerTurn) }
    var times: [[Double]] = contestants.map { _ in [] }
    for round in 0..<effort.rounds {
      // A different one goes first in each round.
      for turn in contestants.indices {
        let index: Int = (round + turn) % contestants.count
        times[index].append(contestants[index](repetitions[index]))
      }
    }
    self.times = times
  }

  func nanoseconds(_ contestant: Int) -> Double { Self.median(times[contestant]) * 1e9 }

  /// The first two contestants' nanoseconds, in the round whose ratio is the median.
  func medianRound() -> (ours: Double, theirs: Double) {
    let rounds: [(Double, Double)] = zip(times[0], times[1]).sorted { $0.0 / $0.1 < $1.0 / $1.1 }
    return (rounds[rounds.count / 2].0 * 1e9, rounds[rounds.count / 2].1 * 1e9)
  }

  private static func calibrate(_ contestant: Contestant, to target: Double) -> Int {
    var repetitions: Int = 1
    _ = contestant(repetitions)
    while true {
      let time: Double = seconds { _ = contestant(repetitions) }
      if time > target / 2 { return max(1, Int(Double(repetitions) * target / time)) }
      repetitions *= 2
    }
  }

  private static func median(_ values: [Double]) -> Double { values.sorted()[values.count / 2] }
}

func seconds(_ body: () -> Void) -> Double { ContinuousClock().measure(body) / .seconds(1) }

/// Runs `body` here while `other` runs on a second core. Returns the seconds until both are done.
func secondsBeside(_ other: @escaping @Sendable () -> Void, _ body: () -> Void) -> Double {
  let phase: Shared = .init()
  pin_to_core(0)
  defer { pin_to_core(-1) }
  Thread.detachNewThread {
    pin_to_core(1)
    phase.value.store(1, ordering: .releasing)
    phase.spin(until: 2)
    other()
    phase.value.store(3, ordering: .releasing)
  }
  phase.spin(until: 1)
  return seconds {
    phase.value.store(2, ordering: .releasing)
    body()
    phase.spin(until: 3)
  }
}

/// A number that two threads signal each other with.
final class Shared: Sendable {
  let value: Atomic<Int> = .init(0)

  func spin(until expected: Int) {
    while value.load(ordering: .acquiring) != expected { sched_yield() }
  }
}

/// The processor time of all threads, for work that moves between them.
func processorSeconds(_ body: () -> Void) -> Double {
  let start: clock_t = clock()
  body()
  return Double(clock() - start) / Double(CLOCKS_PER_SEC)
}

/// Runs the blocks that are on the main queue. Call it on the main thread.
func serveMainQueue() {
  // A run loop with no source returns at once, without serving the main queue.
  let timer: Timer = .scheduledTimer(withTimeInterval: 3600, repeats: true) { _ in }
  let isServed: Shared = .init()
  DispatchQueue.main.async { isServed.value.store(1, ordering: .relaxed) }
  while isServed.value.load(ordering: .relaxed) == 0 {
    _ = RunLoop.main.run(mode: .default, before: .distantFuture)
  }
  timer.invalidate()
}
