// Invariants: the one waiter writes `waiter` and then sets `awaited`. Only the first to set `opened` reads it,
// and only if it finds `awaited`.

import Dispatch

/// Shut at first, and open for good once anyone opens it. It has one waiter, and takes no lock.
final class Latch: FlaggedObject, @unchecked Sendable {
  // Unchecked: see the invariants.
  private static var awaited: UInt64 { 1 }
  private static var opened: UInt64 { 2 }

  /// Checked, because ThreadSanitizer reports an unsafe one that is resumed before its task has suspended.
  private var waiter: CheckedContinuation<Void, Never>?

  private var isOpen: Bool { flags & Self.opened != 0 }

  private func open() {
    if insertFlags(Self.opened) == Self.awaited { waiter?.resume() }
  }

  @inline(__always)
  private nonisolated(nonsending) func wait() async {
    await withCheckedContinuation { continuation in
      waiter = continuation
      if insertFlags(Self.awaited) == Self.opened { continuation.resume() }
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
