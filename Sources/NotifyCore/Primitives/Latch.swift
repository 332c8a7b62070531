import Dispatch

/// Shut at first, and open for good once anyone opens it. Opening takes no lock.
final class Latch: Sendable {
  private let waiters: Inbox<CheckedContinuation<Void, Never>> = .init(isBusy: true)
  private let isOpening: AtomicFlag = .init(false)

  func open() {
    guard isOpening.set(true) else { return }
    while !waiters.becomeIdleIfEmpty() {
      for waiter in waiters.takeAll() { waiter.resume() }
    }
  }

  nonisolated(nonsending) func wait() async {
    guard waiters.isBusy else { return }
    await withCheckedContinuation { if !waiters.pushIfBusy($0) { $0.resume() } }
  }

  /// Returns when `start` has had its closure called.
  nonisolated(nonsending) static func wait(
    for start: (_ done: @escaping @Sendable () -> Void) -> Void
  ) async {
    let latch: Latch = .init()
    start { latch.open() }
    await latch.wait()
  }

  /// Returns at `deadline`, even if the caller is cancelled.
  nonisolated(nonsending) static func wait(until deadline: DispatchTime) async {
    var alarm: Alarm?
    await wait { alarm = Alarm(at: deadline, $0) }
    withExtendedLifetime(alarm) {}
  }

  /// Returns when `start` has had its closure called, or at `deadline`.
  nonisolated(nonsending) static func waitUnlessCancelled(
    until deadline: DispatchTime,
    for start: (_ done: @escaping @Sendable () -> Void) -> Void
  ) async throws {
    let latch: Latch = .init()
    start { latch.open() }
    let alarm: Alarm? =
      deadline == .distantFuture || !latch.waiters.isBusy
      ? nil : Alarm(at: deadline) { latch.open() }
    await withTaskCancellationHandler {
      await latch.wait()
    } onCancel: {
      latch.open()
    }
    withExtendedLifetime(alarm) {}
    try Task.checkCancellation()
  }
}
