import Foundation
import NotifyCore
import Testing

/// A time limit that also holds in a deadlock. `.timeLimit` only cancels a test, and then waits for
/// it, so this ends the process with the test's name. It also has the core check its invariants.
package struct Watchdog: SuiteTrait, TestTrait, TestScoping {
  package var isRecursive: Bool { true }

  package func provideScope(
    for test: Test,
    testCase: Test.Case?,
    performing function: @Sendable () async throws -> Void
  ) async throws {
    enableInvariantChecks()
    let timer: any DispatchSourceTimer = DispatchSource.makeTimerSource(queue: Self.queue)
    timer.setEventHandler { fatalError("\(test.name) is stuck, at \(test.sourceLocation).") }
    timer.schedule(deadline: .now() + 150)
    timer.activate()
    defer { timer.cancel() }
    try await function()
  }

  /// Serial, so that it gets a thread even when the global pool's are all blocked.
  private static let queue: DispatchQueue = .init(label: "watchdog")
}

extension Trait where Self == Watchdog {
  package static var watchdog: Watchdog { Watchdog() }
}
