// How a call runs, once its lane has found the time and the place.

#if canImport(ObjectiveC)
  import Foundation
#endif

extension Call {
  private static let onThread: ThreadLocal<Call> = .init()
  static let inTask: TaskSlot<Call> = .init()

  /// The call that the caller is part of, if any.
  static var current: Call? { onThread.value ?? currentAsync }

  /// The async call that the caller's task is part of, or was started by, until that handler finishes.
  static var currentAsync: Call? { inTask.value }

  /// The synchronous calls on this thread's stack, innermost first.
  static var onStack: some Sequence<Call> {
    sequence(first: onThread.value) { $0?.outer }.lazy.compactMap { $0 }
  }

  /// Runs a synchronous call, and releases its contents.
  func runHere(isInCallersCode: Bool = false) {
    var contents: Contents = takeContents()
    asCurrent {
      isInHandler = true
      run(registration, with: &contents, isInCallersCode: isInCallersCode)
      var last: Registration?
      while let follower = takeFollower() {
        guard !isInterrupted else {
          putBack(follower, with: contents)
          break
        }
        if run == nil { lane.backlog.remove() }
        run(follower, with: &contents, isInCallersCode: isInCallersCode)
        last = follower
      }
      isInHandler = false
      contents.release(for: last ?? registration)
    }
  }

  /// `last` is the registration that had them last, whose owner may be among them.
  func releaseContents(after last: Registration) {
    var contents: Contents = takeContents()
    if contents.hasObjects(for: last) { asCurrent { contents.release(for: last) } }
  }

  /// A `deinit` that it sets off is part of the call, so a flush there doesn't wait for itself.
  @inline(__always)
  func asCurrent(_ body: () -> Void) {
    outer = Self.onThread.value
    Self.onThread.withValue(self, body)
    outer = nil
  }

  /// Runs an async call, and returns the last registration that it came to. Nothing else runs on `actor` before
  /// the handler has started.
  @inline(__always)
  func run(in scope: TaskSlot<Call>.Scope, on actor: isolated (any Actor)?) async -> Registration {
    let payload: any Sendable = contents.payload
    scope.set(self)
    defer { scope.clear(self) }
    guard contents.extras == nil else {
      return await bindAndRun(with: payload, in: scope, on: actor)
    }
    return await run(with: payload, in: scope, on: actor)
  }

  func takeContents() -> Contents {
    exchange(&contents, with: Contents(payload: ()))
  }

  /// With its post's task-locals, and a pool of its own. `contents` is `inout` only to save a copy.
  private func run(_ target: Registration, with contents: inout Contents, isInCallersCode: Bool) {
    let thread: ThreadContext = .current
    let couldNest: Bool = thread.counters.nesting == .free
    func perform() {
      if isStandIn {
        contents.extras?.value.screen?(self, contents)
      } else if wants(target, contents) {
        record(target.call(boxed: contents.payload, sticky), of: target, contents)
      }
      // It counts as outermost, so that a cycle in it doesn't cost the post that ran it its own posts.
      if couldNest, thread.counters.nesting != .free { thread.deliverPutOffPosts() }
    }
    func bindAndPerform() {
      guard contents.extras != nil else { return perform() }
      let turnstile: Turnstile? = contents.extras?.value.turnstile
      guard let wasHeld = turnstile.map({ $0.enter(on: thread) }) ?? true else {
        return leave(contents, at: turnstile)
      }
      defer { if !wasHeld { turnstile?.exit(on: thread) } }
      let locals: ArraySlice<any TaskLocalValue> = contents.taskLocals
      if isInCallersCode { locals.bindInCallersCode(perform) } else { locals.bind(perform) }
    }
    #if canImport(ObjectiveC)
      autoreleasepool(invoking: bindAndPerform)
    #else
      bindAndPerform()
    #endif
  }

  /// Leaves the call to the thread that is still in its sticky handler.
  private func leave(_ contents: Contents, at turnstile: Turnstile?) {
    guard let count = work?.count, count.enter() else { return }
    let rest: Call = copy(for: registration, in: lane, contents, sticky)
    // The turnstile has the count, as it has for its other calls, and this has what else waits.
    lane.update(thenResting: false) { _ in
      rest.tether = tether.take()
      rest.inheritedWork = exchange(&inheritedWork, with: [])
      if work?.receipt != nil { rest.work = work.take() }
    }
    turnstile?.leave(count, sticky: nil) {
      rest.runHere(isInCallersCode: true)
      rest.conclude()
    }
  }

  @inline(never)
  private func bindAndRun(
    with payload: some Sendable,
    in scope: TaskSlot<Call>.Scope,
    on actor: isolated (any Actor)?
  ) async -> Registration {
    var last: Registration = registration
    await contents.taskLocals.bind(on: actor) {
      last = await run(with: payload, in: scope, on: actor)
    }
    return last
  }

  /// Runs the registration, and then its followers.
  private func run(
    with payload: some Sendable,
    in scope: TaskSlot<Call>.Scope,
    on actor: isolated (any Actor)?
  ) async -> Registration {
    var target: Registration = registration
    while true {
      if wants(target, contents) {
        let outcome: Registration.Outcome = await target.call(awaiting: payload, sticky, on: actor)
        { self.lane.cancel(self) }
        record(outcome, of: target, contents)
      }
      guard let next = takeFollower() else { return target }
      // They need a new task if this one is cancelled, or has left another behind.
      guard !isInterrupted, !Task.isCancelled, !scope.isShared else {
        putBack(next, with: contents)
        return target
      }
      target = next
    }
  }

  @inline(__always)
  private func wants(_ target: Registration, _ contents: @autoclosure () -> Contents) -> Bool {
    let isWanted: Bool =
      target.isReplaced
      ? target.stillWants(boxed: contents().payload, (context.key, context.sender, sticky))
      : run?.isStopped != true
    if !isWanted { traceSkipping(target) }
    return isWanted
  }

  @inline(never)
  func traceSkipping(_ target: Registration) {
    // A task's newer version takes its turn.
    guard let trace = context.trace, target.isActive || target.versions?.current == nil else {
      return
    }
    trace.note(.init(skipping: target), at: target)
  }

  @inline(__always)
  private func record(
    _ outcome: Registration.Outcome,
    of target: Registration,
    _ contents: @autoclosure () -> Contents
  ) {
    if case .completed = outcome, !context.isAwaited, route == nil { return }
    recordForWaiters(outcome, of: target, contents())
  }

  @inline(never)
  private func recordForWaiters(
    _ outcome: Registration.Outcome,
    of target: Registration,
    _ contents: Contents
  ) {
    if case .skipped = outcome {
      traceSkipping(target)
      return run?.repeatIfReplaced(target, of: self, contents) ?? ()
    }
    if outcome.isHandled {
      countedWork?.receipt?.noteHandled()
      for work in inheritedWork { work.receipt?.noteHandled() }
    }
    guard case .failed(let error) = outcome, let center = contents.center else { return }
    context.trace?.note(.init(outcome, of: target), at: target)
    if !(error is CancellationError && (isCancelled || run?.isCancelled ?? target.hasEnded)) {
      target.fail(with: error, context.key, awaitedWork.compactMap(\.receipt), center)
    }
    if target.task?.stopsList == true { run?.stop() }
  }
}

// The center's own calls, which have no post's use of the registration to rely on.
extension Registration {
  private var queuedHolder: Owner.Holder { traits.contains(.debounced) ? .debounce : .center }

  func call(boxed payload: some Sendable, _ sticky: StickyTicket?) -> Outcome {
    countRunningTask(1)
    defer { countRunningTask(-1) }
    return whileInUse { call(payload, sticky, by: queuedHolder) } ?? .skipped
  }

  @inline(__always)
  private func countRunningTask(_ change: Int64) {
    if role == .task { withTask { $0.runningCount.add(change) } }
  }

  /// `cancel` cancels the caller's task, if a task's time runs out.
  @inline(__always)
  func call<Payload: Sendable>(
    awaiting payload: Payload,
    _ sticky: StickyTicket?,
    on actor: isolated (any Actor)?,
    cancel: @escaping @Sendable () -> Void
  ) async -> Outcome {
    guard beginUse() else { return .skipped }
    defer { endUse() }
    guard startCall(sticky, isQueued: true), let call = closure.asyncCall(Payload.self) else {
      return .skipped
    }
    let hold: Owner.Hold? = place.owner.isEmpty ? nil : holdOwner(for: queuedHolder)
    defer { _fixLifetime(hold) }
    guard place.owner.isEmpty || hold != nil else { return .skipped }
    let timeout: Timeout? = withTask { $0.timeLimit.map { Timeout($0, cancel) } } ?? nil
    countRunningTask(1)
    defer { countRunningTask(-1) }
    var outcome: Outcome = .completed
    do { try await call(payload, owner: hold?.object, on: actor) } catch {
      outcome = .failed(error)
    }
    if traits.contains(.once) { finishOnlyCall() }
    return timeout?.errorIfPassed.map(Outcome.failed) ?? outcome
  }
}
