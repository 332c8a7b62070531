import Foundation

/// Work that waits in a lane. Subclasses say what it does.
///
/// Unchecked: a subclass's variables belong to whoever has taken the call out of its lane.
class WaitingCall: FlaggedObject, @unchecked Sendable {
  private enum Flag {
    static var due: UInt64 { 1 }
    static var taken: UInt64 { 2 }
    static var cancelled: UInt64 { 4 }
    static var finished: UInt64 { 8 }
    static var uncounted: UInt64 { 16 }
  }

  private static let onThread: ThreadLocal<WaitingCall> = .init()
  private static let inTask: TaskLocal<WaitingCall?> = .init(wrappedValue: nil)

  /// In all centers. While there are none, posts need not read the task-local, which is slow.
  private static let runningAsyncCalls: AtomicCounter = .init()

  final let context: CallContext

  @inline(__always)
  init(_ context: consuming CallContext) {
    self.context = context
    super.init()
  }

  /// The call that the caller is part of, if any.
  static var current: WaitingCall? { onThread.value ?? currentAsync }

  /// The async call that the caller's task is part of, or was started by, until it finishes.
  static var currentAsync: WaitingCall? {
    guard runningAsyncCalls.value > 0, let call = inTask.get(), !call.isFinished else { return nil }
    return call
  }

  /// Whose calls a main-actor post runs this one with. Nil if no post may run it.
  var recipient: Recipient? { nil }

  /// The actor to run on, in an `AsyncLane`. Reading it may retain an owner.
  var actor: (any Actor)? { nil }

  var isAsync: Bool { false }

  /// The call to run in this one's place, asked at the last moment.
  func resolve() -> WaitingCall? { self }

  func perform() {}

  func perform(on actor: isolated (any Actor)?) async {}

  /// Whether the call may be finished without running. If so, it will not start.
  func withdraw() -> Bool { true }

  /// Lets go of the user's values, whether the call ran or not.
  func discard() {}

  final var isDue: Bool { flags & Flag.due != 0 }
  final var isTaken: Bool { flags & Flag.taken != 0 }
  final var isCancelled: Bool { flags & Flag.cancelled != 0 }
  final var isFinished: Bool { flags & Flag.finished != 0 }

  /// Notes that the queue has reached the call. Returns false if it was taken before that.
  final func markDue() -> Bool { insertFlags(Flag.due) & Flag.taken == 0 }

  /// Notes that the lane has taken the call out of its line. Returns whether the call was due.
  final func markTaken() -> Bool { insertFlags(Flag.taken) & Flag.due != 0 }

  final func markCancelled() { _ = insertFlags(Flag.cancelled) }

  /// Runs a synchronous call on this thread, and finishes it.
  final func run(in lane: Lane) {
    lane.noteStart(of: self)
    let resolved: WaitingCall? = resolve()
    resolved?.performInContext()
    resolved?.finish()
    finish()
  }

  /// Runs a call of either kind on its actor, and finishes it once the actor is let go of.
  final func runOnActor(in lane: Lane) async {
    let resolved: WaitingCall? = await resolveAndPerform(on: actor, in: lane)
    resolved?.finish()
    finish()
  }

  /// Releases the call's values, and then those who wait for it. Does nothing the second time.
  final func finish() {
    guard insertFlags(Flag.finished) & Flag.finished == 0 else { return }
    discard()
    context.receipt?.leave(context.lane)
    stopCounting()
  }

  /// Lets `flush` go on without this call.
  final func stopCounting() {
    if insertFlags(Flag.uncounted) & Flag.uncounted == 0 { context.work?.leave() }
  }

  private func resolveAndPerform(
    on actor: isolated (any Actor)?,
    in lane: Lane
  ) async -> WaitingCall? {
    lane.noteStart(of: self)
    guard !isFinished, !(isCancelled && withdraw()), let call = resolve() else { return nil }
    guard call !== self, call.context.priority > .current else {
      if call.isAsync { await call.performInContext(on: actor) } else { call.performInContext() }
      return call
    }
    // A slot has its first poster's priority, and a more urgent call has taken its place.
    let task: Task<Void, Never> = .detached(priority: call.context.priority.taskPriority) {
      await call.performInContext(on: actor)
    }
    await withTaskCancellationHandler {
      await task.value
    } onCancel: {
      task.cancel()
    }
    return call
  }

  private func performInContext(on actor: isolated (any Actor)?) async {
    guard isAsync else { return performInContext() }
    Self.runningAsyncCalls.add(1)
    defer { Self.runningAsyncCalls.add(-1) }
    await Self.inTask.withValue(self) { await perform(on: actor, binding: context.taskLocals[...]) }
  }

  private func performWithTaskLocals() {
    if context.taskLocals.isEmpty { perform() } else { context.taskLocals[...].bind(perform) }
  }

  private func perform(
    on actor: isolated (any Actor)?,
    binding locals: ArraySlice<any TaskLocalValue>
  ) async {
    guard let local = locals.first else { return await perform(on: actor) }
    await local.bind(on: actor) { await perform(on: actor, binding: locals.dropFirst()) }
  }

  /// Runs a synchronous call with its post's task-locals, and a pool of its own.
  final func performInContext() {
    let thread: ThreadContext = .current
    let hadOverflowed: Bool = thread.counters.hasOverflowed
    Self.onThread.withValue(self) {
      #if canImport(ObjectiveC)
        autoreleasepool(invoking: performWithTaskLocals)
      #else
        performWithTaskLocals()
      #endif
    }
    // A cycle in this call must not cost the next call, or the post that ran it, their posts.
    thread.counters.hasOverflowed = hadOverflowed
  }
}

/// A closure of the center's own, run in a lane.
final class ClosureCall: WaitingCall, @unchecked Sendable {
  private var body: (() -> Void)?
  private let isolation: (any Actor)?
  private let mailbox: Recipient?

  init(
    _ context: CallContext,
    for recipient: Recipient? = nil,
    on actor: (any Actor)? = nil,
    _ body: @escaping () -> Void
  ) {
    self.body = body
    (isolation, mailbox) = (actor, recipient)
    super.init(context)
  }

  override var recipient: Recipient? { mailbox }

  override var actor: (any Actor)? { isolation }

  override func perform() { body?() }

  override func discard() { body = nil }
}
