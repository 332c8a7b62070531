import Dispatch

/// Lets one thread at a time deliver to an observer, without making another wait. A thread that finds it
/// held leaves its delivery to the holder. The holder's own posts nest.
final class Turnstile: Sendable {
  /// Unchecked: one thread at a time has it.
  private struct Delivery: @unchecked Sendable {
    var work: WorkCount
    let sticky: StickyTicket?
    let perform: () -> Void
  }

  /// How many deliveries wait before sticky values are skipped, and how many one holder makes for others.
  private static var catchUpLimit: Int { 1_024 }

  /// The deliveries that have been left, and the one under way.
  private let count: AtomicCounter = .init()
  private let holder: AtomicCounter = .init()
  private let left: Locked<Deque<Delivery>> = .init(Deque())

  var isHeldElsewhere: Bool { count.value > 0 && holder.value != ThreadContext.current.id }

  /// The work of the deliveries that have been left, and have not finished.
  var leftWork: [WorkCount] { left.withLock { $0.elements.map(\.work) } }

  /// Returns false, without running `body`, if another thread holds it.
  @inline(__always)
  func hold(on thread: ThreadContext, _ body: () -> Void) -> Bool {
    guard let isNested = enter(on: thread) else { return false }
    body()
    if !isNested { exit(on: thread) }
    return true
  }

  /// Puts `perform` ahead of other threads' later deliveries. It calls nothing, so a lock may be held. Call
  /// the result on the same thread, with none. `perform` is told whether it was left to another thread.
  func reserve(
    in tracker: WorkTracker,
    for perform: @escaping (_ isLeft: Bool) -> Void
  ) -> () -> Void {
    let thread: ThreadContext = .current
    guard let isNested = enter(on: thread) else {
      if add(tracker.enter(), sticky: nil, { perform(true) }) { catchUpInPool() }
      return {}
    }
    return { [self] in
      perform(false)
      if !isNested { exit(on: thread) }
    }
  }

  /// Has the holder call `perform`, or calls it if the holder has gone. With `sticky`, a newer value may
  /// take its place.
  func leave(_ work: WorkCount, sticky: StickyTicket?, _ perform: @escaping () -> Void) {
    if add(work, sticky: sticky, perform) { catchUp() }
  }

  /// Returns whether the holder has gone, and so the caller must see to it.
  private func add(
    _ work: WorkCount,
    sticky: StickyTicket?,
    _ perform: @escaping () -> Void
  ) -> Bool {
    var new: Delivery = .init(work: work, sticky: sticky, perform: perform)
    let skipped: Delivery? = left.withLock { left in
      defer { left.append(new) }
      guard let sticky, left.count > Self.catchUpLimit,
        let position = (left.count - 16..<left.count).last(where: {
          left[$0]?.sticky.map(sticky.supersedes) == true
        }),
        var old = left.remove(at: position)
      else { return nil }
      // A flush that waits for the old one goes on to wait for the new.
      swap(&old.work, &new.work)
      return old
    }
    skipped?.work.leave()
    return skipped == nil && count.add(1) == 1
  }

  /// Returns whether this thread held it already, or nil if another does.
  @inline(__always)
  func enter(on thread: ThreadContext) -> Bool? {
    guard holder.value != thread.id else { return true }
    guard count.update({ $0 == 0 ? 1 : nil }) else { return nil }
    beginDelivery(on: thread)
    return false
  }

  /// For a thread that has entered, and did not hold it already.
  @inline(__always)
  func exit(on thread: ThreadContext) {
    if endDelivery(on: thread) { catchUp() }
  }

  @inline(__always)
  private func beginDelivery(on thread: ThreadContext) {
    holder.setWithoutFence(thread.id)
    thread.beginTurn(self)
  }

  /// Returns whether more is left, and so the caller must go on.
  @inline(__always)
  private func endDelivery(on thread: ThreadContext) -> Bool {
    thread.endTurn(self)
    holder.setWithoutFence(0)
    return count.add(-1) > 0
  }

  /// Steady posts must not keep a poster here for good, so in the end it hands the rest to the global pool.
  @inline(never)
  private func catchUp() {
    for _ in 0...Self.catchUpLimit {
      beginDelivery(on: .current)
      performFirst()?.leave()
      guard endDelivery(on: .current) else { return }
    }
    catchUpInPool()
  }

  private func catchUpInPool() { DispatchQueue.global().async { self.catchUp() } }

  /// The delivery has been released when this returns its work.
  @inline(never)
  private func performFirst() -> WorkCount? {
    left.withLock { $0.first }?.perform()
    return left.withLock { $0.popFirst() }?.work
  }
}
