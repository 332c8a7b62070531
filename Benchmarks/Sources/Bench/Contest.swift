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

  /// How many times as fast `contestant` is: the median of the rounds' ratios.
  func speedup(of contestant: Int = 0, over rival: Int) -> Double {
    Self.median(zip(times[rival], times[contestant]).map(/))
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
