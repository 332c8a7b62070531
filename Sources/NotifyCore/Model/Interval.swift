import Dispatch

/// A length of time that needs no `Duration`, which older systems lack.
struct Interval: Sendable, Hashable {
  let nanoseconds: UInt64

  /// Longer waits would overflow the clock.
  private static var century: Int64 { 100 * 365 * 24 * 60 * 60 }

  /// Negative durations count as zero.
  @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
  init(_ duration: Duration) {
    let clamped: Duration = min(max(duration, .zero), .seconds(Self.century))
    let parts: (seconds: Int64, attoseconds: Int64) = clamped.components
    nanoseconds = UInt64(parts.seconds * 1_000_000_000 + parts.attoseconds / 1_000_000_000)
  }

  func after(_ start: DispatchTime) -> DispatchTime {
    DispatchTime(uptimeNanoseconds: start.uptimeNanoseconds + nanoseconds)
  }
}

/// How long something may take, and the error for when it takes longer.
struct TimeLimit: Sendable {
  let interval: Interval
  let error: any Error

  /// For something that starts now.
  var deadline: DispatchTime { interval.after(.now()) }
}
