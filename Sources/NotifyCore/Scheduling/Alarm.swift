import Dispatch

/// Calls a closure at a deadline, unless it is released first.
///
/// Not `Task.sleep`, which keeps its memory until the deadline even when cancelled, and can't fire
/// while the cooperative pool is busy. Unchecked: a dispatch source is thread-safe.
final class Alarm: @unchecked Sendable {
  /// Serial, so that it gets a thread even when the global pool has none to spare.
  private static let queue: DispatchQueue = .init(label: "swift-notify.alarms")

  private let timer: any DispatchSourceTimer = DispatchSource.makeTimerSource(queue: Alarm.queue)

  init(at deadline: DispatchTime, _ fire: @escaping @Sendable () -> Void) {
    timer.setEventHandler(handler: fire)
    timer.schedule(deadline: deadline)
    timer.activate()
  }

  deinit { timer.cancel() }
}
