/// Tells when all the work that has begun so far is done, whatever begins later.
final class WorkTracker: Sendable {
  /// One of a tracker's counts. As a mark, it stands for that one's work and all before it.
  struct Position: Sendable {
    let tracker: ObjectIdentifier
    let index: UInt64

    func covers(_ other: Position?) -> Bool {
      other.map { $0.tracker == tracker && $0.index <= index } ?? false
    }
  }

  private struct State {
    var nextIndex: UInt64 = 0
    var closed: LazyHeap<WorkCount> = .init { !$0.isFinished }
    var waiters: LazyHeap<@Sendable () -> Void> = .init { _ in true }

    mutating func hasFinished(through index: UInt64) -> Bool { closed.first()?.key ?? .max > index }
  }

  /// The work since the last mark.
  private let current: AtomicReference<WorkCount> = .init()
  private let state: Locked<State> = .init(State())

  init() { _ = current.exchange(WorkCount(at: position(0))) }

  var isIdle: Bool {
    state.withLock { $0.closed.first() == nil && current.load()?.isIdle != false }
  }

  /// Counts one more piece of work, which must leave the count that this returns.
  func enter(on thread: ThreadContext = .current) -> WorkCount {
    while true {
      if let count = current.load(on: thread, if: { $0.enter() }) { return count }
    }
  }

  /// Marks the work that has been counted so far.
  func mark() -> Position {
    let (closing, index): (WorkCount?, UInt64) = state.withLock { state in
      let index: UInt64 = state.nextIndex
      state.nextIndex += 1
      let closing: WorkCount? = current.exchange(WorkCount(at: position(index + 1)))
      if let closing { state.closed.insert(closing, at: index) }
      return (closing, index)
    }
    closing?.close { self.callWaiters() }
    return position(index)
  }

  /// Calls `onFinish` when the marked work is done.
  func after(_ mark: Position, _ onFinish: @escaping @Sendable () -> Void) {
    state.withLock { $0.waiters.insert(onFinish, at: mark.index) }
    callWaiters()
  }

  func hasFinished(_ mark: Position) -> Bool {
    state.withLock { $0.hasFinished(through: mark.index) }
  }

  /// At least as much as remains of the marked work when this returns.
  func remaining(of mark: Position) -> Int {
    state.withLock {
      $0.closed.members.reduce(0) { $0 + ($1.key <= mark.index ? $1.element.remaining : 0) }
    }
  }

  func hasWork(after mark: Position) -> Bool {
    state.withLock {
      $0.closed.members.last?.key ?? 0 > mark.index || current.load()?.isIdle == false
    }
  }

  private func position(_ index: UInt64) -> Position {
    Position(tracker: ObjectIdentifier(self), index: index)
  }

  private func callWaiters() {
    while let waiter = state.withLock({ state -> (@Sendable () -> Void)? in
      guard let first = state.waiters.first(), state.hasFinished(through: first.key) else {
        return nil
      }
      state.waiters.removeFirst()
      return first.element
    }) { waiter() }
  }
}
