import NotifyCore

/// A task with its closure. It decides, for each post, whether it can run inline.
final class TypedTask<Payload: Sendable>: NamedTask {
  /// A wrapper, so that a replacement of another payload type can't mistake it for its own.
  private struct Prepared: Sendable {
    let payload: Payload
  }

  let name: String
  let route: Route
  private let call: TaskBody<Payload>.Call
  private let decode: PayloadDecoder<Payload>?
  private let stopsList: Bool
  private let queue: JobQueue
  private let isWildcard: Bool

  init(
    _ body: TaskBody<Payload>,
    _ name: String,
    _ onFailure: TaskFailurePolicy,
    topic: NotifyTopic<Payload>,
    in center: NotifyCenter
  ) {
    self.name = name
    route = Route(body.place, owner: body.owner, in: center)
    call = body.call
    decode = topic.decode
    stopsList = onFailure.stopsList
    queue = JobQueue(for: topic.key, in: center)
    isWildcard = topic.key.isAll
  }

  var details: [String] { ["task \"\(name)\""] + (route.summary.map { [$0] } ?? []) }

  func receive(_ post: inout Post, for version: UniqueRegistration) {
    switch post[tasksOfWildcard: isWildcard] {
    case .stopped: return
    case .deferred: return postpone(&post, for: version)
    case .notStarted where queue.isBusy: return postpone(&post, for: version)
    case .notStarted: post[tasksOfWildcard: isWildcard] = .runningInline
    case .runningInline: break
    }
    guard case .synchronous(let body) = call, route.admitsInlineCall(from: &post) else {
      return postpone(&post, for: version)
    }
    // Calls that were waiting for the main actor have just run, and may have changed the list.
    guard version.isCurrent else { return version.passOn(&post) }
    post.withPayload(for: version, decode: decode) { post, payload in
      do {
        if try !body.call(payload, for: version) { version.expire() }
      } catch {
        if stopsList { post[tasksOfWildcard: isWildcard] = .stopped }
        post.center.reportFailure(of: name, error, stopsList: stopsList, in: queue.key)
      }
    }
  }

  func prepare(_ event: NotifyEvent, in center: NotifyCenter) -> (any Sendable)? {
    center.payload(of: event, decode: decode).map(Prepared.init)
  }

  func perform(
    _ step: TaskStep,
    as version: UniqueRegistration,
    in center: NotifyCenter
  ) async -> TaskOutcome {
    let owner: AnyObject? = version.owner
    defer { withExtendedLifetime(owner) {} }
    guard !version.isOrphaned else {
      version.expire()
      return .superseded
    }
    guard let prepared = step.prepared as? Prepared ?? prepare(step.event, in: center) as? Prepared
    else { return .skipped }
    return await perform(prepared.payload, as: version, on: route.place.actor(owner: owner))
  }

  private func perform(
    _ payload: Payload,
    as version: UniqueRegistration,
    on actor: isolated (any Actor)?
  ) async -> TaskOutcome {
    // Checked here, on the actor, which may have removed the task while this was on its way.
    guard version.isCurrent else { return .superseded }
    guard !Task.isCancelled else { return .skipped }
    do {
      switch call {
      case .synchronous(let body): _ = try body.call(payload, for: version)
      case .asynchronous(let body): try await body(version.owner, payload)
      }
      return .completed
    } catch {
      return .failed(error, stopsList: stopsList)
    }
  }

  /// Leaves this task, and so all later ones of this post, to the background.
  @inline(never)
  private func postpone(_ post: inout Post, for version: UniqueRegistration) {
    guard !version.isOrphaned else { return version.expire() }
    guard let step = TaskStep(version, event: post.event, in: post.center) else { return }
    if case .deferred(let run as DeferredRun) = post[tasksOfWildcard: isWildcard] {
      return run.append(step)
    }
    let run: DeferredRun = .init(on: queue, in: post.center)
    run.append(step)
    post[tasksOfWildcard: isWildcard] = .deferred(run)
  }
}
