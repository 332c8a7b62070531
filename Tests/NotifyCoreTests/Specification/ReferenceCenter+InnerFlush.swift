extension ReferenceCenter {
  /// A flush that an async call has begun. It covers all that was queued, apart from that call, those in
  /// line behind it, and calls that are in such a flush themselves.
  final class InnerFlush {
    let caller: Call
    /// The calls that it covers, or that stand in for them.
    var covered: Set<Call>
    /// Those among them that it may have left out, depending on when it has looked.
    var excused: Set<Call> = []

    init(by caller: Call, covering calls: [Call]) { (self.caller, covered) = (caller, Set(calls)) }

    func isOver(among calls: [Call], live: Set<Call>) -> Bool? {
      let remaining = calls.filter(covered.contains)
      let isRunning = calls.contains(caller)
      if remaining.allSatisfy({ isRunning && $0.isHeldUp(by: caller) }) { return true }
      return remaining.contains { live.contains($0) && !excused.contains($0) } ? false : nil
    }
  }

  func beginInnerFlush(by caller: Call) {
    innerFlushes.append(InnerFlush(by: caller, covering: calls))
    releaseTimedCalls(dueBy: .max)
    let callers = innerFlushes.map(\.caller).filter(calls.contains)
    let heldUp = calls.filter { call in callers.contains(where: call.isHeldUp) }
    for flush in innerFlushes {
      flush.excused.formUnion(heldUp)
    }
    runPool()
  }
}

extension ReferenceCenter.Call: Hashable {
  static func == (left: ReferenceCenter.Call, right: ReferenceCenter.Call) -> Bool {
    left === right
  }

  func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }

  fileprivate func isHeldUp(by caller: ReferenceCenter.Call) -> Bool {
    guard caller.entry.observer.taskName == nil else {
      return entry.observer.taskName != nil && entry.observer.topic == caller.entry.observer.topic
    }
    return self === caller || (entry.mailbox === caller.entry.mailbox && !entry.hasEnded)
  }
}
