// A post leaves its call in the lane's inbox, which takes no lock. Whoever has the lock moves it from
// there into the line. A call that may replace another is put in under the lock, so that each poster
// does its own dropping.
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

  /// What is started to look at the line.
  fileprivate enum Wake {
    case block
    case task(Urgency)
  }

  /// What a change leaves to be done after unlocking.
  struct Change {
    fileprivate let dropped: [Call]
    fileprivate let keys: Captures?
    fileprivate let wake: Wake?
  }

  let executor: Executor
  let timers: Timers
  /// The calls that have not started, apart from tasks behind earlier tasks.
  let backlog: Backlog = .init()
  /// Calls that the main thread has run outside the main queue's turn, since a block last ran.
  let earlyCount: AtomicCounter = .init()
  /// On the main lane, the async calls that have not finished.
  let asyncCount: AtomicCounter = .init()
  private let inbox: Inbox<Link> = .init()
  private let line: Locked<Line> = .init(Line())

  init(on executor: Executor, _ timers: Timers) {
    (self.executor, self.timers) = (executor, timers)
  }

  var isMain: Bool {
    if case .main = executor { true } else { false }
  }

  private var isOperationQueue: Bool {
    if case .operations = executor { true } else { false }
  }

  /// The actor to run on. Reading it holds the actor.
  var actor: (any Actor)? {
    switch executor {
    case .main: MainActor.shared
    case .actor(let reference): reference.actor
    case .dispatch, .operations, .tasks: nil
    }
  }

  /// Whether a post's consecutive calls may go as one.
  var takesFollowers: Bool {
    switch executor {
    case .dispatch, .operations, .tasks: true
    case .main, .actor: false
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

  /// Queues `call`, and returns whether that made a backlog. If it came with a block, the caller submits
  /// that, or the block of a later call.
  func add(_ call: Call) -> Bool {
    // A list's tasks behind an earlier one don't count.
    let isNewBacklog: Bool = backlog.add(call.run == nil ? 1 + (call.followers?.count ?? 0) : 1)
    if call.needsMainQueue { asyncCount.add(1) }
    if let route = call.route, let mailbox = call.mailbox,
      route.buffering.waitingCallLimit != nil || (mailbox.isAsync && takesBlocks)
    {
      let dropped: [Call] = change { line in
        line.add(call, through: mailbox)
        call.hasBlock = takesBlocks && mailbox.claimBlock(for: call, in: line)
        // Under the lock, since the next poster may count on it.
        if call.hasBlock, !isOperationQueue { submit(call) }
      }
      // An `OperationQueue` may run the user's code, and keeps no order among its operations anyway.
      if call.hasBlock, isOperationQueue { submit(call) }
      for call in dropped { call.conclude() }
    } else if call.hasBlock, call.run == nil {
      _ = inbox.push(call)
    } else {
      send(call, call)
    }
    return isNewBacklog
  }

  /// Gives a task its post's place. It joins the line there, when `add` is called at its turn.
  func reservePlace(for call: Call) {
    if case .tasks = executor { return }
    call.hasBlock = takesBlocks
    guard call.hasBlock else { return send(Line.Reservation(call), call) }
    _ = inbox.push(Line.Reservation(call))
    submit(call)
  }

  /// Submits the block of `call`, or with nil one that only looks at the line.
  func submit(_ call: Call?) {
    switch executor {
    case .main(let queue), .dispatch(let queue):
      guard let call else { return queue.async { self.drain(through: nil) } }
      guard !call.needsTask else { return startTask(call.context.priority, through: call) }
      // With one capture, the closure needs no allocation.
      queue.async { call.lane.drain(through: call) }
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
    var overdue: [Route] = []
    concludeInPool(change { overdue = $0.releaseTimedCalls(dueBy: time, in: self) })
    Self.releaseTimedCalls(of: overdue)
  }

  func releaseAllTimedCalls() { concludeInPool(change { $0.releaseTimedCalls { _ in true } }) }

  static func releaseTimedCalls(of routes: [Route]) {
    for routes in Dictionary(grouping: routes, by: { ObjectIdentifier($0.lane) }).values {
      guard let lane = routes.first?.lane else { continue }
      lane.concludeInPool(lane.change { $0.releaseTimedCalls(of: routes.compactMap(\.mailbox)) })
    }
  }

  /// Lets the calls of registrations that have ended be skipped, and cancels one that is running.
  func dismissEndedCalls(in mailbox: Mailbox, endingAll: Bool) {
    var (running, tethers): (Call?, [Tether]) = (nil, [])
    let dropped: [Call] = change { line in
      running = mailbox.running
      if endingAll { for call in mailbox.calls + [running] { call?.registration.markEnded() } }
      tethers = mailbox.dismissEndedCalls(in: &line)
    }
    for call in dropped { call.conclude() }
    if let running, running.registration.hasEnded { cancel(running) }
    for tether in tethers { tether.release(afterCall: false) }
  }

  /// Cancels the task in which `call` runs, unless the call has finished, or is itself the caller.
  func cancel(_ call: Call) {
    guard call !== Call.currentAsync, !Call.onStack.contains(where: { $0 === call }) else { return }
    call.markCancelled()
    line.withLock { _ in
      // Under the lock, so that the task finds it before it takes another call.
      call.canceller?.request()
      return call.canceller
    }?.cancel()
  }

  /// Takes calls from the line or looks at it, after moving in what the inbox has.
  @discardableResult
  @inline(__always)
  func update<Result>(thenResting rests: Bool = true, _ body: (inout Line) -> Result) -> Result {
    var wake: Wake?
    let result: Result = line.withLock { line in
      line.receive(from: inbox)
      let result: Result = body(&line)
      if rests, !line.isDraining { wake = rest(&line) }
      return result
    }
    if wake != nil { perform(wake) }
    return result
  }

  /// Adds calls to the line. Returns those that this has dropped, for the caller to conclude.
  @discardableResult
  func change(_ body: (inout Line) -> Void) -> [Call] { complete(beginChange(body)) }

  /// The locked part of `change`, for a caller that holds another lock.
  @inline(__always)
  func beginChange(_ body: (inout Line) -> Void) -> Change {
    line.withLock { line in
      let wasIdle: Bool = inbox.becomeBusy()
      line.receive(from: inbox)
      body(&line)
      line.timetable.updateAlarm(of: self)
      let keys: Captures? =
        line.forgottenKeys.isEmpty ? nil : .init(exchange(&line.forgottenKeys, with: []))
      return Change(
        dropped: exchange(&line.dropped, with: []),
        keys: keys,
        wake: wasIdle ? rest(&line) : nil
      )
    }
  }

  /// The rest of it, with no lock held.
  @inline(__always)
  func complete(_ change: Change) -> [Call] {
    perform(change.wake)
    if let keys = change.keys { DispatchQueue.global().async { keys.release() } }
    return change.dropped
  }

  /// The caller may be on the timers' queue, where no payload may be freed.
  private func concludeInPool(_ dropped: [Call]) {
    if !dropped.isEmpty { DispatchQueue.global().async { for call in dropped { call.conclude() } } }
  }

  /// Leaves a message without waiting for the lock.
  @inline(__always)
  private func send(_ message: Link, _ call: Call) {
    if inbox.push(message) { wakeIdle(for: call) }
  }

  private func wakeIdle(for call: Call) {
    let found: Wake?? = line.withLockIfFree { line in
      line.receive(from: inbox)
      return rest(&line)
    }
    perform(found ?? wake(for: call))
  }

  /// Nil if someone is draining the line, or it has nothing to do. It doesn't take in more calls, or
  /// steady posts could keep it here for good.
  private func rest(_ line: inout Line) -> Wake? {
    guard !line.isDraining else { return nil }
    let due: Call? = line.firstDue()
    return due == nil && inbox.becomeIdleIfEmpty() ? nil : wake(for: due)
  }

  private func wake(for call: Call?) -> Wake {
    switch executor {
    case .main where call?.needsTask != true, .dispatch, .operations: .block
    case .main, .actor, .tasks: .task(call?.context.priority ?? .current)
    }
  }

  private func perform(_ wake: Wake?) {
    switch wake {
    case .block: submit(nil)
    case .task(let priority): startTask(priority, through: nil)
    case nil: break
    }
  }
}
