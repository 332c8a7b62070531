// The center's own work, which may run any `deinit` and so stays off its callers' stacks.

import Dispatch

extension Scheduler {
  /// How long `flush` waits for housekeeping on a main actor that may never get to it, as in a
  /// command-line tool that blocks its main thread.
  private static var mainActorPatience: DispatchTimeInterval { .seconds(2) }

  /// Runs `body` in the background, after the earlier housekeeping.
  func inBackground(isNewWork: Bool = false, _ body: @escaping @Sendable () -> Void) {
    housekeepingLane.value {
      QueueLane(.dispatch(DispatchQueue(label: "swift-notify.housekeeping")))
    }.enqueue(
      ClosureCall(makeContext(isNewWork: isNewWork), body)
    )
  }

  func onMainActor(_ body: @escaping @Sendable () -> Void) {
    var alarm: Alarm?
    let call: ClosureCall = .init(makeContext()) { [self] in
      isMainActorStalled.set(false)
      body()
      withExtendedLifetime(alarm) {}
    }
    if isMainActorStalled.value {
      call.stopCounting()
    } else {
      alarm = Alarm(at: .now() + Self.mainActorPatience) { [self] in
        isMainActorStalled.set(true)
        call.stopCounting()
      }
    }
    mainLane.enqueue(call)
  }

  /// Frees a handler's captures with the isolation that the handler had.
  func release(_ captures: Captures, at destination: Destination) {
    switch destination.kind {
    case .mainActor where !MainQueue.isCurrent:
      onMainActor { captures.release() }
    case .actor(let actor):
      AsyncLane(hasAsyncCalls: false).enqueue(
        ClosureCall(makeContext(), on: actor) { captures.release() }
      )
    default:
      captures.release()
    }
  }

  /// Housekeeping counts as part of the call that caused it, so that a flush covers both.
  private func makeContext(isNewWork: Bool = false) -> CallContext {
    let id: ObjectIdentifier = .init(self)
    if !isNewWork, let cause = WaitingCall.current?.context, cause.scheduler == id,
      cause.work?.enter() == true
    {
      return CallContext(scheduler: id, work: cause.work)
    }
    return CallContext(scheduler: id, work: enterWork())
  }
}
