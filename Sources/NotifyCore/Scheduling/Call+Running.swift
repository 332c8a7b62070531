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
      run(registration, with: contents, isInCallersCode: isInCallersCode)
      while let follower = takeFollower() {
        lane.backlog.remove()
        run(follower, with: contents, isInCallersCode: isInCallersCode)
      }
      isInHandler = false
      contents.release(for: registration)
    }
  }

  func releaseContents() {
    var contents: Contents = takeContents()
    if contents.hasObjects(for: registration) { asCurrent { contents.release(for: registration) } }
  }

  /// A `deinit` that it sets off is part of the call, so a flush there doesn't wait for itself.
  @inline(__always)
  func asCurrent(_ body: () -> Void) {
    outer = Self.onThread.value
    Self.onThread.withValue(self, body)
    outer = nil
  }

  /// Runs an async call. Nothing else runs on `actor` before the handler has started.
  @inline(__always)
  func run(in scope: TaskSlot<Call>.Scope, on actor: isolated (any Actor)?) async {
    let payload: any Sendable = contents.payload
    scope.set(self)
    if contents.extras == nil {
      await run(with: payload, in: scope, on: actor)
    } else {
      await bindAndRun(with: payload, in: scope, on: actor)
    }
    scope.clear(self)
  }

  func takeContents() -> Contents {
    exchange(&contents, with: Contents(payload: ()))
  }

  /// With its post's task-locals, and a pool of its own.
  private func run(_ target: Registration, with contents: Contents, isInCallersCode: Bool) {
    let thread: ThreadContext = .current
    let couldNest: Bool = thread.counters.nesting == .free
    func perform() {
      guard wants(target, contents) else { return }
      record(target.call(boxed: contents.payload, sticky), of: target, contents)
      // It counts as outermost, so that a cycle in it doesn't cost the post that ran it its own posts.
      if couldNest, thread.counters.nesting != .free { thread.deliverPutOffPosts() }
    }
    func bindAndPerform() {
      guard contents.extras != nil else { return perform() }
      let locals: ArraySlice<any TaskLocalValue> = contents.taskLocals
      if isInCallersCode { locals.bindInCallersCode(perform) } else { locals.bind(perform) }
    }
    #if canImport(ObjectiveC)
      autoreleasepool(invoking: bindAndPerform)
    #else
      bindAndPerform()
    #endif
  }

  @inline(never)
  private func bindAndRun(
    with payload: some Sendable,
    in scope: TaskSlot<Call>.Scope,
    on actor: isolated (any Actor)?
  ) async {
    await contents.taskLocals.bind(on: actor) { await run(with: payload, in: scope, on: actor) }
  }

  /// Runs the registration, and then its followers.
  private func run(
    with payload: some Sendable,
    in scope: TaskSlot<Call>.Scope,
    on actor: isolated (any Actor)?
  ) async {
    var target: Registration = registration
    while true {
      if wants(target, contents) {
        let outcome: Registration.Outcome = await target.call(awaiting: payload, sticky, on: actor)
        { self.lane.cancel(self) }
        record(outcome, of: target, contents)
      }
      guard let next = takeFollower() else { return }
      guard mayGoOn(in: scope) else { return leaveToRun(next) }
      target = next
    }
  }

  /// Followers need a new task if this one is cancelled or has left another behind, and must let a
  /// replacement go first.
  private func mayGoOn(in scope: TaskSlot<Call>.Scope) -> Bool {
    !Task.isCancelled && !isCancelled && !scope.isShared && run?.hasReplacement != true
  }

  @inline(never)
  private func leaveToRun(_ next: Registration) {
    let rest: Call = copy(for: next, in: lane, contents, nil)
    rest.followers = followers.take()
    run?.resume(with: rest)
  }

  @inline(__always)
  private func wants(_ target: Registration, _ contents: @autoclosure () -> Contents) -> Bool {
    guard target.isReplaced else { return run?.isStopped != true }
    return target.stillWants(boxed: contents().payload, from: context.sender, sticky)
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
    if case .skipped = outcome { return run?.repeatIfReplaced(target, of: self, contents) ?? () }
    countedWork?.receipt?.noteHandled()
    for work in inheritedWork { work.receipt?.noteHandled() }
    guard case .failed(let error) = outcome, let center = contents.center else { return }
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
    noteTask(isRunning: true)
    defer { noteTask(isRunning: false) }
    return whileInUse { call(payload, sticky, by: queuedHolder) } ?? .skipped
  }

  @inline(__always)
  private func noteTask(isRunning: Bool) {
    if role == .task { withTask { $0.runningCount.setWithoutFence(isRunning ? 1 : 0) } }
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
    noteTask(isRunning: true)
    defer { noteTask(isRunning: false) }
    var outcome: Outcome = .completed
    do { try await call(payload, owner: hold?.object, on: actor) } catch {
      outcome = .failed(error)
    }
    if traits.contains(.once) { finishOnlyCall() }
    return timeout?.errorIfPassed.map(Outcome.failed) ?? outcome
  }
}
