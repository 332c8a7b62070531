// Invariants: the word is `shut`, `opened`, or the continuation of the one waiter, which is a single pointer
// that owns nothing. Whoever replaces that with `opened` resumes it.

import Dispatch

/// Shut at first, and open for good once anyone opens it. It has one waiter, and takes no lock.
final class Latch: FlaggedObject, @unchecked Sendable {
  // Unchecked: as `FlaggedObject`.
  private typealias Waiter = UnsafeContinuation<Void, Never>

  private static var shut: UInt64 { 0 }
  private static var opened: UInt64 { 1 }

  private var isOpen: Bool { flags == Self.opened }

  private func open() {
    let old: UInt64 = word.exchange(Self.opened)
    _fixLifetime(self)
    if old > Self.opened { unsafeBitCast(UInt(old), to: Waiter.self).resume() }
  }

  @inline(__always)
  private nonisolated(nonsending) func wait() async {
    await withUnsafeContinuation { (waiter: Waiter) in
      if !word.replace(Self.shut, with: UInt64(unsafeBitCast(waiter, to: UInt.self))) {
        waiter.resume()
      }
      _fixLifetime(self)
    }
  }

  /// Returns when `start` has had its closure called.
  nonisolated(nonsending) static func wait(
    for start: (_ done: @escaping @Sendable () -> Void) -> Void
  ) async {
    let latch: Latch = .init()
    start { latch.open() }
    if !latch.isOpen { await latch.wait() }
  }

  /// Returns at `deadline`, even if the caller is cancelled.
  nonisolated(nonsending) static func wait(until deadline: DispatchTime) async {
    var alarm: Alarm?
    await wait { alarm = Alarm(at: deadline, $0) }
    withExtendedLifetime(alarm) {}
  }

  /// Returns when `start` has had its closure called, at `deadline`, or when the caller is cancelled.
  @inline(__always)
  nonisolated(nonsending) static func waitUnlessCancelled(
    until deadline: DispatchTime,
    for start: (_ done: @escaping @Sendable () -> Void) -> Void
  ) async {
    let latch: Latch = .init()
    start { latch.open() }
    guard !latch.isOpen else { return }
    let alarm: Alarm? = deadline == .distantFuture ? nil : Alarm(at: deadline) { latch.open() }
    await withTaskCancellationHandler {
      await latch.wait()
    } onCancel: {
      latch.open()
    }
    withExtendedLifetime(alarm) {}
  }
}
