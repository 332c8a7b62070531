import Foundation
import Synchronization

/// Stops the program, with the seed that led here.
func check(_ condition: Bool, _ message: @autoclosure () -> String) {
  guard !condition else { return }
  print("FAILED: \(message()) (seed \(Settings.current.seed))")
  fflush(nil)
  _exit(1)
}

struct Settings {
  static let current: Settings = .init(CommandLine.arguments.dropFirst())

  var seconds: Double = 5
  var seed: UInt64 = .random(in: 0..<1_000_000_000)
  var phases: [String] = []
  /// The most that a burst of the memory phase may have. A leak of one allocation each shows in the smaller too.
  var largestBurst: Int = .max

  private init(_ arguments: ArraySlice<String>) {
    var arguments: ArraySlice<String> = arguments
    while let argument = arguments.popFirst() {
      if argument == "--seed", let value = arguments.popFirst().flatMap(UInt64.init) {
        seed = value
      } else if argument == "--quick" {
        largestBurst = 200_000
      } else if ["mixed", "delivery", "suspension", "memory"].contains(argument) {
        phases.append(argument)
      } else if let value = Double(argument), value > 0, value.isFinite {
        seconds = value
      } else {
        print(
          "usage: Scripts/stress [SECONDS] [--quick] [--seed N] [mixed] [delivery] [suspension] [memory]"
        )
        exit(2)
      }
    }
  }

  func includes(_ phase: String) -> Bool { phases.isEmpty || phases.contains(phase) }
}

/// Relaxed, so that counting adds no ordering that could hide a race from ThreadSanitizer.
final class Count: Sendable {
  private let storage: Atomic<Int> = .init(0)

  var value: Int { storage.load(ordering: .relaxed) }

  /// Returns the new value.
  @discardableResult
  func add(_ amount: Int = 1) -> Int { storage.add(amount, ordering: .relaxed).newValue }
}

/// An owner, sender or capture that is counted while it lives.
final class Tracked: Sendable {
  static let made: Count = .init()
  static let alive: Count = .init()

  let calls: Count = .init()
  private let onDeinit: @Sendable (Tracked) -> Void

  init(onDeinit: @escaping @Sendable (Tracked) -> Void = { _ in }) {
    self.onDeinit = onDeinit
    Self.made.add()
    Self.alive.add()
  }

  deinit {
    onDeinit(self)
    Self.alive.add(-1)
  }
}

struct SeededGenerator: RandomNumberGenerator {
  var state: UInt64

  mutating func next() -> UInt64 {
    state &+= 0x9E37_79B9_7F4A_7C15
    let mixed: UInt64 = (state ^ state >> 31) &* 0xD6E8_FEB8_6659_FD93
    return mixed ^ mixed >> 32
  }
}

/// Whether `condition` comes true within `limit`.
func eventually(within limit: Duration = .seconds(30), _ condition: () -> Bool) -> Bool {
  let deadline: ContinuousClock.Instant = .now + limit
  while !condition() {
    guard .now < deadline else { return false }
    usleep(20)
  }
  return true
}
