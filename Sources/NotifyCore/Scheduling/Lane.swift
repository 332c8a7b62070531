// A post leaves its call in the lane's inbox, which takes no lock. Whoever has the lock moves it from
// there into the line.
//
// On a queue, each call has a block, so that it keeps its place among the poster's own blocks. A call
// with none runs as soon as it is first in line.
//
// Invariant: while the inbox is busy, some block or task has yet to look at the line. Each ends with
// `rest`, which makes the inbox idle or else wakes the lane again.

import Foundation

/// The calls for one actor or queue, which start one at a time and in the order of their posts.
final class Lane: Sendable {
  enum Executor {
    /// The queue is kept, because on Linux each mention makes a new object.
    case main(DispatchQueue)
    case dispatch(DispatchQueue)
    case operations(OperationQueue)
    case actor(WeakActor)
    /// The cooperative pool, for one nonisolated async handler or one task list.
    case tasks
  }

  /// Unchecked: it is set once.
  final class WeakActor: @unchecked Sendable {
    private(set) weak var actor: (any Actor)?

    init(_ actor: (any Actor)?) { self.actor = actor }
  }

  let executor: Executor
  let timers: Timers
  /// The calls that have not started, apart from tasks behind earlier tasks.
  let backlog: Backlog = .init()
  /// Calls that the main thread has run ahead of their blocks, since a block last ran.
  let earlyCount: AtomicCounter = .init()
  private let inbox: Inbox<Line.Message> = .init()
  private let line: Locked<Line> = .init(Line())

  init(on executor: Executor, _ timers: Timers) {
    (self.executor, self.timers) = (executor, timers)
  }

  var isMain: Bool {
    if case .main = executor { true } else { false }
  }

  /// The actor to run on. Reading it holds the actor.
  var actor: (any Actor)? {
    switch executor {
    case .main: MainActor.shared
    case .actor(let reference): reference.actor
    case .dispatch, .operations, .tasks: nil
    }
  }

  /// Whether a new call should have a block. A tool that never runs its main queue would collect them.
  var takesBlocks: Bool {
    switch executor {
    case .main: earlyCount.value < 1_024
    case .dispatch, .operations: true
    case .actor, .tasks: false
    }
  }

  /// Queues `call`, and returns whether that made a backlog. If it has a block, the caller submits
  /// that, or the block of a later call.
  func add(_ call: Call) -> Bool {
    let isNewBacklog: Bool = backlog.add()
    if call.hasBlock, call.run == nil {
      _ = inbox.push(.call(call))
    } else {
      send(.call(call), call)
    }
    return isNewBacklog
  }

  /// Gives a task its post's place. It joins the line there, when `add` is called at its turn.
  func reservePlace(for call: Call) {
    if case .tasks = executor { return }
    call.hasBlock = takesBlocks
    guard call.hasBlock else { return send(.reservation(call), call) }
    _ = inbox.push(.reservation(call))
    submit(call)
  }

  /// Submits the block of `call`, or with nil one that only looks at the line.
  func submit(_ call: Call?) {
    switch executor {
    case .main(let queue), .dispatch(let queue):
      if let call, call.needsTask { return startTask(call.context.priority, through: call) }
      queue.async { self.drain(through: call) }
    case .operations(let queue):
      let hasStarted: Locked<Bool> = .init(false)
      let operation: BlockOperation = .init {
        hasStarted.withLock { $0 = true }
        self.drain(through: call)
      }
      // This also runs after `cancelAllOperations`, which so drops no call.
      operation.completionBlock = { if !hasStarted.withLock({ $0 }) { self.submit(call) } }
      queue.addOperation(operation)
    case .actor, .tasks:
      assertionFailure("A lane with no queue was given a block.")
    }
  }

  func releaseTimedCalls(dueBy time: UInt64) {
    var dropped: [Call] = []
    // This may be the timers' queue, where no payload may be freed.
    update(after: .time(time)) { swap(&dropped, &$0.dropped) }
    if !dropped.isEmpty {
      DispatchQueue.global().async { [dropped] in for call in dropped { call.conclude() } }
    }
  }

  /// Cancels the running call of a registration that has ended, and lets its others be skipped.
  func close(_ mailbox: Mailbox) {
    if let running = update(after: .end(mailbox), { _ in mailbox.running }) { cancel(running) }
  }

  /// Cancels the task in which `call` runs, unless the call has finished.
  func cancel(_ call: Call) {
    line.withLock { _ in
      // Under the lock, so that the task finds it before it takes another call.
      call.canceller?.request()
      return call.canceller
    }?.cancel()
  }

  /// Changes the line, after moving in what the inbox has.
  @discardableResult
  func update<Result>(thenResting rests: Bool = true, _ body: (inout Line) -> Result) -> Result {
    var aftermath: Aftermath = ([], nil)
    let result: Result = line.withLock { line in
      line.receive(from: inbox, of: self)
      defer { aftermath = conclude(&line, resting: rests) }
      return body(&line)
    }
    perform(aftermath)
    return result
  }

  /// Has the line take `message` now.
  func update<Result>(after message: Line.Message, _ body: (inout Line) -> Result) -> Result {
    update(thenResting: inbox.push(message), body)
  }

  /// What is left to do after unlocking.
  private typealias Aftermath = (dropped: [Call], waitingForWake: Call?)

  /// Leaves a message without waiting for the lock.
  private func send(_ message: Line.Message, _ call: Call) {
    let wasIdle: Bool = inbox.push(message)
    // A buffer drops its oldest now, in case the lane is stalled.
    guard wasIdle || call.mailbox?.buffering.waitingCallLimit != nil else { return }
    let aftermath: Aftermath? = line.withLockIfFree { line in
      line.receive(from: inbox, of: self)
      return conclude(&line, resting: wasIdle)
    }
    perform(aftermath ?? ([], wasIdle ? call : nil))
  }

  private func conclude(_ line: inout Line, resting: Bool) -> Aftermath {
    var aftermath: Aftermath = ([], resting ? rest(&line) : nil)
    swap(&aftermath.dropped, &line.dropped)
    return aftermath
  }

  /// Returns a call that is due, if nobody is draining the line.
  private func rest(_ line: inout Line) -> Call? {
    while !line.isDraining {
      if let call = line.firstDue() { return call }
      if inbox.becomeIdleIfEmpty() { break }
      line.receive(from: inbox, of: self)
    }
    return nil
  }

  private func perform(_ aftermath: Aftermath) {
    if let call = aftermath.waitingForWake { wake(for: call) }
    for call in aftermath.dropped { call.conclude() }
  }

  private func wake(for call: Call) {
    switch executor {
    case .main where !call.needsTask, .dispatch, .operations: submit(nil)
    case .main, .actor, .tasks: startTask(call.context.priority, through: nil)
    }
  }
}
