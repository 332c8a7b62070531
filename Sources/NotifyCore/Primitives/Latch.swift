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

  /// Cancelling the caller opens the latch.
  nonisolated(nonsending) func waitUnlessCancelled() async {
    await withTaskCancellationHandler {
      await wait()
    } onCancel: {
      open()
    }
  }
}
