// How a call runs, once its lane has found the time and the place.

#if canImport(ObjectiveC)
  import Foundation
#endif

extension Call {
  private static let onThread: ThreadLocal<Call> = .init()
  private static let inTask: TaskLocal<Call?> = .init(wrappedValue: nil)
  /// In all centers. While there are none, posts need not read the task-local, which is slow.
  private static let runningAsyncCalls: AtomicCounter = .init()

  /// The call that the caller is part of, if any.
  static var current: Call? { onThread.value ?? currentAsync }

  /// The async call that the caller's task is part of, or was started by, until it finishes.
  static var currentAsync: Call? {
    guard runningAsyncCalls.value > 0, let call = inTask.get(), !call.isFinished else { return nil }
    return call
  }

  /// The synchronous calls on this thread's stack, innermost first.
  static var onStack: some Sequence<Call> {
    sequence(first: onThread.value) { $0?.outer }.lazy.compactMap { $0 }
  }

  /// Runs a synchronous call, with its post's task-locals and a pool of its own, and releases its contents.
  func runHere(isInCallersCode: Bool = false) {
    let thread: ThreadContext = .current
    let couldNest: Bool = thread.counters.nesting == .free
    let locals: ArraySlice<any TaskLocalValue> = contents.taskLocals[...]
    func perform() {
      guard isWanted else { return }
      record(registration.call(boxed: contents.payload, sticky))
      // It counts as outermost, so that a cycle in it doesn't cost the post that ran it its own posts.
      if couldNest, thread.counters.nesting != .free { thread.deliverPutOffPosts() }
    }
    func bindAndPerform() {
      if isInCallersCode { locals.bindInCallersCode(perform) } else { locals.bind(perform) }
    }
    asCurrent {
      isInHandler = true
      #if canImport(ObjectiveC)
        autoreleasepool(invoking: bindAndPerform)
      #else
        bindAndPerform()
      #endif
      isInHandler = false
      releaseContentsAsCurrent()
    }
  }

  func releaseContents() { asCurrent(releaseContentsAsCurrent) }

  /// A `deinit` that it sets off is part of the call, so a flush there doesn't wait for itself.
  @inline(__always)
  func asCurrent(_ body: () -> Void) {
    outer = Self.onThread.value
    Self.onThread.withValue(self, body)
    outer = nil
  }

  private func releaseContentsAsCurrent() {
    // Moved out first, since a `deinit` may look at the current call.
    var old: Contents = .init(payload: ())
    swap(&old, &contents)
    old.release(for: registration)
  }

  /// Runs an async call. Nothing else runs on `actor` before the handler has started.
  func run(on actor: isolated (any Actor)?) async {
    guard isWanted else { return }
    Self.runningAsyncCalls.add(1)
    defer { Self.runningAsyncCalls.add(-1) }
    await Self.inTask.withValue(self) {
      await contents.taskLocals[...].bind(on: actor) {
        record(
          await registration.call(boxed: contents.payload, sticky, on: actor) {
            self.lane.cancel(self)
          }
        )
      }
    }
  }

  private var isWanted: Bool {
    guard registration.isReplaced else { return run?.isStopped != true }
    return registration.stillWants(boxed: contents.payload, from: context.sender, sticky)
  }

  private func record(_ outcome: Registration.Outcome) {
    if case .skipped = outcome { return run?.repeatIfReplaced(self) ?? () }
    countedWork?.receipt?.noteHandled()
    for work in inheritedWork { work.receipt?.noteHandled() }
    guard case .failed(let error) = outcome, let center = contents.center else { return }
    if !(error is CancellationError && (isCancelled || run?.isCancelled ?? registration.hasEnded)) {
      registration.fail(with: error, context.key, awaitedWork.compactMap(\.receipt), center)
    }
    if registration.task?.stopsList == true { run?.stop() }
  }
}

// The center's own calls, which have no post's use of the registration to rely on.
extension Registration {
  private var queuedHolder: Owner.Holder { traits.contains(.debounced) ? .debounce : .center }

  func call(boxed payload: some Sendable, _ sticky: StickyTicket?) -> Outcome {
    task?.runningCount.add(1)
    defer { task?.runningCount.add(-1) }
    return whileInUse { call(payload, sticky, by: queuedHolder) } ?? .skipped
  }

  /// Makes a call of either kind. `cancel` cancels the caller's task, if a task's time runs out.
  func call(
    boxed payload: any Sendable,
    _ sticky: StickyTicket?,
    on actor: isolated (any Actor)?,
    cancel: @escaping @Sendable () -> Void
  ) async -> Outcome {
    guard traits.contains(.async) else { return call(boxed: payload, sticky) }
    guard beginUse() else { return .skipped }
    defer { endUse() }
    guard let closure = extras?.asyncClosure, startCall(sticky, isQueued: true) else {
      return .skipped
    }
    let hold: Owner.Hold? = holdOwner(for: queuedHolder)
    defer { _fixLifetime(hold) }
    guard owner == nil || hold != nil else { return .skipped }
    let timeout: Timeout? = task?.timeLimit.map { Timeout($0, cancel) }
    task?.runningCount.add(1)
    defer { task?.runningCount.add(-1) }
    var outcome: Outcome = .completed
    do { try await closure(actor, hold?.object, payload) } catch { outcome = .failed(error) }
    if traits.contains(.once) { finishOnlyCall() }
    return timeout?.errorIfPassed.map(Outcome.failed) ?? outcome
  }
}
