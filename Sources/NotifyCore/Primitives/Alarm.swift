import Dispatch

/// Calls a closure at a deadline, unless it is released first.
///
/// Not `Task.sleep`, which keeps its memory until the deadline even when cancelled, and can't fire
/// while the cooperative pool is busy. Unchecked: a dispatch source is thread-safe.
final class Alarm: @unchecked Sendable {
  /// Serial, so that it gets a thread even when the global pool has none to spare. Every center
  /// shares it, so none of the user's code may run there.
  private static let queue: DispatchQueue = .init(label: "swift-notify.alarms")

  private let timer: any DispatchSourceTimer = DispatchSource.makeTimerSource(queue: Alarm.queue)
  /// Not in the timer's handler, which is released on the shared queue.
  private let action: Locked<(@Sendable () -> Void)?>

  /// With `runsUserCode`, `fire` gets a thread of its own.
  init(
    at deadline: DispatchTime,
    runsUserCode: Bool = false,
    _ fire: @escaping @Sendable () -> Void
  ) {
    action = Locked(fire)
    timer.setEventHandler { [action] in
      let run: @Sendable () -> Void = { action.withLock { $0.take() }?() }
      if runsUserCode {
        DispatchQueue(label: "swift-notify.timeout").async(execute: run)
      } else {
        run()
      }
    }
    timer.schedule(deadline: deadline)
    timer.activate()
  }

  deinit {
    timer.cancel()
    _ = action.withLock { $0.take() }
  }
}

/// The time that debouncing and throttling go by. Tests supply their own.
protocol AlarmClock: Sendable {
  var now: DispatchTime { get }

  /// Calls `fire` at `deadline`, unless the result is released first.
  func alarm(at deadline: DispatchTime, _ fire: @escaping @Sendable () -> Void) -> AnyObject
}

struct SystemClock: AlarmClock {
  var now: DispatchTime { .now() }

  func alarm(at deadline: DispatchTime, _ fire: @escaping @Sendable () -> Void) -> AnyObject {
    Alarm(at: deadline, fire)
  }
}
