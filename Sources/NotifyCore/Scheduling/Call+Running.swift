// How a call runs, once its lane has found the time and the place.

#if canImport(ObjectiveC)
  import Foundation
#endif

/// How an async handler, and the tasks that it starts, know their call. Binding one takes long, so followers share
/// it for as long as no such task has inherited it.
///
/// Unchecked: as `FlaggedObject`.
private final class AsyncScope: FlaggedObject, @unchecked Sendable {
  let call: Call

  init(of call: Call) { self.call = call }

  var hasEnded: Bool { flags != 0 }

  func end() { _ = insertFlags(1) }
}

extension Call {
  private static let onThread: ThreadLocal<Call> = .init()
  private static let inTask: TaskLocal<AsyncScope?> = .init(wrappedValue: nil)
  /// In all centers. While there are none, posts need not read the task-local, which is slow.
  private static let runningAsyncCalls: AtomicCounter = .init()

  /// The call that the caller is part of, if any.
  static var current: Call? { onThread.value ?? currentAsync }

  /// The async call that the caller's task is part of, or was started by, until that handler finishes.
  static var currentAsync: Call? {
    guard runningAsyncCalls.value > 0, let scope = inTask.get(), !scope.hasEnded,
      !scope.call.isFinished
    else { return nil }
    return scope.call
  }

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
      followers?.visitEach {
        lane.backlog.remove()
        run($0, with: contents, isInCallersCode: isInCallersCode)
      }
      isInHandler = false
      contents.release(for: registration)
    }
  }

  func releaseContents() {
    var contents: Contents = takeContents()
    asCurrent { contents.release(for: registration) }
  }

  /// A `deinit` that it sets off is part of the call, so a flush there doesn't wait for itself.
  @inline(__always)
  func asCurrent(_ body: () -> Void) {
    outer = Self.onThread.value
    Self.onThread.withValue(self, body)
    outer = nil
  }

  /// Runs an async call. Nothing else runs on `actor` before the handler has started.
  func run(on actor: isolated (any Actor)?) async {
    let payload: any Sendable = contents.payload
    await run(with: payload, contents, on: actor)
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

  private func run(
    with payload: some Sendable,
    _ contents: Contents,
    on actor: isolated (any Actor)?
  ) async {
    Self.runningAsyncCalls.add(1)
    defer { Self.runningAsyncCalls.add(-1) }
    var next: Int? = 0
    while let first = next {
      let scope: AsyncScope? = .init(of: self)
      let id: ObjectIdentifier? = scope.map(ObjectIdentifier.init)
      await Self.inTask.withValue(scope) {
        guard contents.extras != nil else {
          next = await run(from: first, in: id, with: payload, contents, on: actor)
          return
        }
        await contents.taskLocals.bind(on: actor) {
          next = await run(from: first, in: id, with: payload, contents, on: actor)
        }
      }
      if next != nil { scope?.end() }
      _fixLifetime(scope)
    }
  }

  /// Runs the registration at position 0, and its followers from 1. Returns the position of one that needs a
  /// new scope, because a task that the one before it started still has this one.
  @inline(__always)
  private func run(
    from first: Int,
    in scope: ObjectIdentifier?,
    with payload: some Sendable,
    _ contents: Contents,
    on actor: isolated (any Actor)?
  ) async -> Int? {
    let followers: ShortList<Registration>? = followers
    let last: Int = followers?.count ?? 0
    for position in first...last {
      let target: Registration =
        position == 0 ? registration : followers?[position - 1] ?? registration
      if wants(target, contents) {
        let outcome: Registration.Outcome = await target.call(awaiting: payload, sticky, on: actor)
        { self.lane.cancel(self) }
        record(outcome, of: target, contents)
      }
      guard position < last else { break }
      // The rest need a new task if this one is cancelled, and must let a replacement go first.
      guard !Task.isCancelled, !isCancelled, run?.hasReplacement != true else {
        leaveToRun(followersFrom: position, contents)
        break
      }
      guard scope.map(hasOnlyTwoReferences) == true else { return position + 1 }
    }
    return nil
  }

  @inline(never)
  private func leaveToRun(followersFrom first: Int, _ contents: Contents) {
    guard let rest = followers?.elements[first...], let next = rest.first else { return }
    let call: Call = copy(for: next, in: lane, contents, nil)
    for follower in rest.dropFirst() { call.add(follower) }
    run?.resume(with: call)
  }

  @inline(__always)
  private func wants(_ target: Registration, _ contents: Contents) -> Bool {
    guard target.isReplaced else { return run?.isStopped != true }
    return target.stillWants(boxed: contents.payload, from: context.sender, sticky)
  }

  @inline(__always)
  private func record(
    _ outcome: Registration.Outcome,
    of target: Registration,
    _ contents: Contents
  ) {
    if case .completed = outcome, !context.isAwaited, route == nil { return }
    recordForWaiters(outcome, of: target, contents)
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
