import Dispatch

/// A task with its closure. It decides, for each post, whether it can run inline.
///
/// Unchecked: as `Registration`. `asyncClosure` is taken only in `deinit`.
final class TypedTask<Payload: Sendable>: TaskRegistration, @unchecked Sendable {
  /// A wrapper, so that a replacement of another payload type can't mistake it for its own.
  private struct Prepared: Sendable {
    let payload: Payload
  }

  private var asyncClosure: AsyncClosure<Payload>?
  private let coding: TopicCoding<Payload>?
  private let filter: (@Sendable (Payload) -> Bool)?
  private let isWildcard: Bool

  init(
    _ settings: Settings,
    _ handler: Handler<Payload>,
    _ options: ObserverOptions,
    on topic: NotifyTopic<Payload>,
    scheduler: Scheduler
  ) {
    asyncClosure = handler.asyncClosure
    coding = topic.coding
    filter = topic.options?.value.filter
    isWildcard = topic.key.isAll
    super.init(settings, handler, options, topic: topic, scheduler: scheduler)
  }

  deinit {
    if let captures = takeCaptures(&asyncClosure) { scheduler.release(captures, at: destination) }
  }

  override func receive(_ post: inout Post) {
    guard isActive else { return current?.receive(&post) ?? () }
    if case .stopped = post[tasksOfWildcard: isWildcard] { return }
    withPayload(of: &post, coding: coding) { post, payload in
      if let filter, !passes(filter, payload) { return }
      guard prepareToRunInline(in: &post) else { return postpone(payload, &post) }
      // Calls that were waiting for the main actor have just run, and may have changed the list.
      guard isActive else { return current?.receive(&post) ?? () }
      if let order, order.ticket(for: post)?.startCall() == false { return }
      do {
        if try callWithOwner(payload) { post.options.receipt?.noteHandled() }
      } catch {
        failInline(with: error, &post)
      }
    }
  }

  @inline(__always)
  private func prepareToRunInline(in post: inout Post) -> Bool {
    if case .deferred = post[tasksOfWildcard: isWildcard] { return false }
    guard !isAsync, prepareInlineCall(at: destination, from: &post, scheduler) else { return false }
    guard case .notStarted = post[tasksOfWildcard: isWildcard] else { return true }
    guard listLane.unfinishedRuns.value == 0 else { return false }
    post[tasksOfWildcard: isWildcard] = .runningInline
    return true
  }

  override func prepare(_ event: NotifyEvent, reporter: any Reporter) -> (any Sendable)? {
    let payload: Payload? = event.payload(coding: coding) {
      reportMismatch($0, to: reporter, key: event.key)
    }
    return payload.flatMap { filter?($0) == false ? nil : Prepared(payload: $0) }
  }

  override func performNow(_ step: TaskStep, reporter: any Reporter) -> Outcome {
    payload(of: step, reporter: reporter).map { performNow($0, step) } ?? .skipped
  }

  override func perform(_ step: TaskStep, reporter: any Reporter) async -> Outcome {
    guard let payload = payload(of: step, reporter: reporter) else { return .skipped }
    guard let limit = settings.timeLimit else {
      return await perform(payload, step, on: destination.actor(owner: owner))
    }
    // In a task of its own, so that cancelling it cancels nothing else.
    let timeout: TaskCanceller = .init()
    let task: Task<Outcome, Never> = .init {
      await perform(payload, step, within: limit, timeout, on: destination.actor(owner: owner))
    }
    timeout.attach(task)
    return await withTaskCancellationHandler {
      await task.value
    } onCancel: {
      task.cancel()
    }
  }

  /// The time counts from here, so a wait for a busy actor is not the task's.
  private func perform(
    _ payload: Payload,
    _ step: TaskStep,
    within limit: TimeLimit,
    _ timeout: TaskCanceller,
    on actor: isolated (any Actor)?
  ) async -> Outcome {
    guard !Task.isCancelled else { return .skipped }
    let alarm: Alarm = .init(at: limit.interval.after(.now()), runsUserCode: true) {
      timeout.cancel()
    }
    let outcome: Outcome = await start(payload, step, on: actor)
    withExtendedLifetime(alarm) {}
    switch outcome {
    case .completed, .failed: return timeout.isCancelled ? .failed(limit.error, by: self) : outcome
    case .skipped, .superseded: return outcome
    }
  }

  private func payload(of step: TaskStep, reporter: any Reporter) -> Payload? {
    (step.prepared as? Prepared ?? prepare(step.event, reporter: reporter) as? Prepared)?.payload
  }

  private func perform(
    _ payload: Payload,
    _ step: TaskStep,
    on actor: isolated (any Actor)?
  ) async -> Outcome {
    Task.isCancelled ? .skipped : await start(payload, step, on: actor)
  }

  private func start(
    _ payload: Payload,
    _ step: TaskStep,
    on actor: isolated (any Actor)?
  ) async -> Outcome {
    guard let asyncClosure else { return performNow(payload, step) }
    // Checked here, on the actor, which may have removed the task while this was on its way.
    guard isActive else { return .superseded }
    guard step.sticky?.startCall() != false else { return .skipped }
    runningCount.add(1)
    defer { runningCount.add(-1) }
    do {
      return try await callWithOwner(asyncClosure, payload, on: actor)
        ? .completed : hasEnded ? .superseded : .skipped
    } catch {
      return .failed(error, by: self)
    }
  }

  private func performNow(_ payload: Payload, _ step: TaskStep) -> Outcome {
    guard isActive else { return .superseded }
    guard step.sticky?.startCall() != false else { return .skipped }
    runningCount.add(1)
    defer { runningCount.add(-1) }
    do {
      return try callWithOwner(payload) ? .completed : hasEnded ? .superseded : .skipped
    } catch {
      return .failed(error, by: self)
    }
  }

  @inline(never)
  private func failInline(with error: any Error, _ post: inout Post) {
    if settings.stopsList { post[tasksOfWildcard: isWildcard] = .stopped }
    post.options.receipt?.noteHandled()
    fail(with: error, receipt: post.options.receipt, reporter: post.reporter)
  }

  /// Leaves this task, and so all later ones of this post, to the background.
  @inline(never)
  private func postpone(_ payload: Payload, _ post: inout Post) {
    guard !isKnownOrphaned else { return expireIfOrphaned() }
    _ = holdSender(of: &post, asEvent: true)
    guard
      let step = TaskStep(
        self,
        event: post.event,
        prepared: Prepared(payload: payload),
        order?.ticket(for: post)
      )
    else { return }
    if case .deferred(let builder as TaskRun.Builder) = post[tasksOfWildcard: isWildcard] {
      return builder.append(step, of: self, for: post)
    }
    let builder: TaskRun.Builder = .init(for: post, startingAt: self)
    builder.append(step, of: self, for: post)
    post[tasksOfWildcard: isWildcard] = .deferred(builder)
  }
}
