/// One observer's waiting calls, of which only the newest so many are kept.
///
/// The calls stay here, and the lane gets a slot for each, up to the capacity. A slot runs the
/// oldest call that is left. So neither the lane nor its queue grows with the dropped ones.
///
/// A post never waits for the lock: if it is taken, the next post or slot trims in its stead.
final class CallBuffer: Sendable {
  private struct Entry {
    let call: WaitingCall
    let sticky: StickyTicket?
  }

  /// A place in a lane, for whichever call is the oldest when it comes up.
  final class Slot: WaitingCall, @unchecked Sendable {
    private var buffer: CallBuffer?
    private let target: Target

    fileprivate init(in buffer: CallBuffer, _ context: CallContext) {
      self.buffer = buffer
      target = buffer.target
      super.init(context)
    }

    override var recipient: Recipient? { target.recipient }

    override var actor: (any Actor)? { target.actor() }

    override func resolve() -> WaitingCall? { buffer.take()?.takeOldest() }

    override func discard() { resolve()?.finish() }
  }

  /// Where the slots run.
  struct Target: Sendable {
    let recipient: Recipient?
    let actor: @Sendable () -> (any Actor)?
  }

  private let capacity: Int
  private let target: Target
  private let inbox: Inbox<Entry> = .init()
  private let calls: Locked<Deque<WaitingCall>> = .init(Deque())
  private let slotCount: AtomicCounter = .init()
  private let dropped: AtomicCounter = .init()

  init(capacity: Int, target: Target) {
    self.capacity = capacity
    self.target = target
  }

  var droppedCount: Int64 { dropped.value }

  /// Adds `call`. Returns a slot for the caller to enqueue, unless there are enough.
  func add(_ call: WaitingCall, sticky: StickyTicket?, slotContext: () -> CallContext) -> Slot? {
    _ = inbox.push(Entry(call: call, sticky: sticky))
    if slotCount.update({ $0 < capacity ? $0 + 1 : nil }) { return Slot(in: self, slotContext()) }
    trimIfUnlocked()
    return nil
  }

  private func takeOldest() -> WaitingCall? {
    // First, so that a post that found no room has added its call before the last slot looks.
    slotCount.add(-1)
    var skipped: [WaitingCall] = []
    let oldest: WaitingCall? = calls.withLock { calls in
      skipped = trim(&calls)
      return calls.popFirst()
    }
    for call in skipped { call.finish() }
    return oldest
  }

  private func trimIfUnlocked() {
    for call in calls.withLockIfFree(trim) ?? [] { call.finish() }
  }

  /// Moves in the new calls, and returns those that must go.
  private func trim(_ calls: inout Deque<WaitingCall>) -> [WaitingCall] {
    var skipped: [WaitingCall] = []
    for entry in inbox.takeAll().reversed() {
      // An older sticky value that lost a race must not push out a newer one.
      if entry.sticky?.enterBuffer() == false {
        skipped.append(entry.call)
      } else {
        calls.append(entry.call)
      }
    }
    while calls.count > capacity, let oldest = calls.popFirst() {
      dropped.add(1)
      skipped.append(oldest)
    }
    return skipped
  }
}
