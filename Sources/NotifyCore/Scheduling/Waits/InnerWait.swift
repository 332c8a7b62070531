import Dispatch

/// A flush from inside a handler or a task. It is over when all that remains of its work is held up by the
/// caller, or by another such flush.
///
/// What is held up changes with every post and wait, in any center. Such flushes are rare, so they look
/// again and again, and posts pay nothing for them.
final class InnerWait: Sendable {
  private struct Board {
    var clock: Int = 0
    var waits: [ObjectIdentifier: (wait: InnerWait, start: Int)] = [:]
    /// By call. A flush that has overlapped with a call's own goes on leaving that out.
    var ended: [ObjectIdentifier: (call: Call, tracker: ObjectIdentifier, end: Int)] = [:]
  }

  private static let board: Locked<Board> = .init(Board())

  let mark: WorkTracker.Position
  private let work: WorkTracker
  private let obstacles: [Obstacle]
  private let start: UInt64 = DispatchTime.now().uptimeNanoseconds

  /// Call `end` when it is over, or given up.
  init(in scheduler: Scheduler, behind obstacles: [Obstacle]) {
    for case .openRun(let run) in obstacles { run.placeWaitingTasks() }
    // What is left out for this wait must not pass to followers.
    for case .call(let call, _) in obstacles { call.interrupt() }
    (work, self.obstacles, mark) = (scheduler.work, obstacles, scheduler.beginWait())
    Self.board.withLock { board in
      board.clock += 1
      board.waits[ObjectIdentifier(self)] = (self, board.clock)
    }
  }

  /// When to ask `isOver` again. The longer it has taken, the less often it looks.
  var nextLook: DispatchTime {
    let now: UInt64 = DispatchTime.now().uptimeNanoseconds
    return DispatchTime(uptimeNanoseconds: now + min(max((now - start) / 8, 100_000), 50_000_000))
  }

  var isOver: Bool { isAllHeldUp(includesStalledCalls: false) }

  /// For a blocking flush that is not over: whether all that it still covers needs the actor that it blocks.
  /// What is stalled by other flushes alone goes on when those give up.
  var isStalled: Bool {
    ownHeldUpCount(includesStalledCalls: true) > ownHeldUpCount(includesStalledCalls: false)
      && isAllHeldUp(includesStalledCalls: true)
  }

  private func ownHeldUpCount(includesStalledCalls: Bool) -> Int {
    var heldUp: HeldUpWork = .init(includesStalledCalls: includesStalledCalls)
    heldUp.add(obstacles)
    return heldUp.counts.count { mark.covers($0.origin) }
  }

  private func isAllHeldUp(includesStalledCalls: Bool) -> Bool {
    // Read first: whatever is then found held up is part of it.
    let remaining: Int = work.remaining(of: mark)
    guard remaining > 0 else { return true }
    var (others, next): ([InnerWait], [Obstacle]) = Self.board.withLock { board in
      let start: Int = board.waits[ObjectIdentifier(self)]?.start ?? 0
      let overlapped: [Obstacle] = board.ended.values.filter {
        $0.tracker == mark.tracker && $0.end > start
      }
      .map { .call($0.call, blocksThread: false) }
      return (board.waits.values.map(\.wait), overlapped)
    }
    var (heldUp, waitedFor): (HeldUpWork, [WorkTracker.Position]) = (
      .init(includesStalledCalls: includesStalledCalls), [.init(tracker: mark.tracker, index: 0)]
    )
    // A flush of another center joins in if it waits for something that is held up.
    while !others.isEmpty {
      let split: Int = others.partition { wait in waitedFor.contains(where: wait.mark.covers) }
      guard split < others.count else { break }
      heldUp.add(next + others[split...].flatMap(\.obstacles))
      (others, next) = (Array(others[..<split]), [])
      waitedFor = heldUp.counts.compactMap(\.origin)
    }
    return heldUp.counts.count { mark.covers($0.origin) } >= remaining
  }

  func end() {
    // The old entries are released after unlocking, since a call may be the last to hold a queue.
    _ = Self.board.withLock { board in
      board.clock += 1
      board.waits.removeAndShrink(ObjectIdentifier(self))
      for case .call(let call, _) in obstacles where !call.countsWaitingFollowers {
        board.ended[ObjectIdentifier(call)] = (call, mark.tracker, board.clock)
      }
      let oldest: Int = board.waits.values.lazy.map(\.start).min() ?? .max
      defer {
        board.ended = board.ended.filter { $0.value.end > oldest && !$0.value.call.isFinished }
      }
      return board.ended
    }
  }
}
