// The last steps before a user's closure, which every way of calling one shares. The caller has a use
// of the registration.

import Foundation

extension Registration {
  enum Outcome {
    case completed
    case failed(any Error)
    case skipped

    /// Whether the user's code was called.
    var isHandled: Bool {
      switch self {
      case .failed(is UnmadeMessage), .skipped: false
      case .completed, .failed: true
      }
    }
  }

  /// With a buffer, `once` is claimed when the call runs, since the buffer may drop it.
  var claimsWhenQueued: Bool { traits.contains(.once) && !traits.contains(.buffered) }

  /// The common case: a plain handler of exactly this type, whose owner needs no special hold.
  /// Returns false, and does nothing, in every other. The caller sees to its sender and its sticky order, or
  /// excludes those that have one.
  @inline(__always)
  func callIfPlain<Payload>(
    _ payload: Payload,
    unless excluded: Traits,
    on thread: ThreadContext,
    isMainActorFree: () -> Bool,
    startsCall: () -> Bool = { true },
    onError: (any Error) -> Void
  ) -> Bool {
    guard let (isOnMainActor, isFiltered) = plainness(unless: excluded),
      let match = closure.match(Payload.self),
      !isOnMainActor || isMainActorFree()
    else { return false }
    guard !place.owner.isEmpty else {
      guard _fastPath(!isFiltered) || filterAccepts(payload), startsCall() else { return true }
      do { try closure.call(payload, match) } catch { onError(error) }
      return true
    }
    return place.owner.ifSome { owner in
      owner.withPlainHold(for: .caller, isOnMainActor: { isOnMainActor || thread.isMainThread }) {
        guard _fastPath(!isFiltered) || filterAccepts(payload), startsCall() else { return }
        do { try closure.call(payload, owner: $0, match) } catch { onError(error) }
      }
    } == true
  }

  /// Also false if the filter has ended the observation.
  @inline(never)
  private func filterAccepts<Payload>(_ payload: Payload) -> Bool {
    storedExtras.ifSome { $0.filter?.accepts(payload) != false } == true && isActive
  }

  /// Calls `body` with the owner, and returns true, if that is alive.
  @inline(__always)
  private func withOwner(
    for holder: Owner.Holder,
    _ body: (AnyObject) throws -> Void
  ) rethrows -> Bool {
    let didCall: Bool? = try place.owner.ifSome {
      try $0.withPlainHold(
        for: holder,
        isOnMainActor: { isOnMainActor || MainQueue.isCurrent },
        body
      )
    }
    guard didCall == false else { return didCall == true }
    return try withBoundOwner(for: holder, body)
  }

  @inline(never)
  private func withBoundOwner(
    for holder: Owner.Holder,
    _ body: (AnyObject) throws -> Void
  ) rethrows -> Bool {
    if try place.owner.ifSome({ try $0.withLease(body) }) == true { return true }
    guard let hold = holdOwner(for: holder) else { return false }
    defer { _fixLifetime(hold) }
    try body(hold.object)
    return true
  }

  /// Nil unless the owner is alive. If it is gone, the registration ends.
  @inline(never)
  func holdOwner(for holder: Owner.Holder) -> Owner.Hold? {
    switch owner?.state(for: holder) {
    case .alive(let hold): return hold
    case .gone: channel?.registry?.removeOrphan(self)
    case .awaitingMainActor, nil: break
    }
    return nil
  }

  /// Calls a synchronous handler. The caller has made sure that this thread is right for it.
  @inline(__always)
  func call<Payload>(
    _ payload: Payload,
    _ sticky: StickyTicket?,
    by holder: Owner.Holder
  ) -> Outcome {
    guard !traits.contains(.once | .awaited) else {
      return callOnceOrOnQueue(payload, sticky, by: holder)
    }
    return startCall(sticky, isQueued: holder != .caller)
      ? finishCall(payload, by: holder) : .skipped
  }

  @inline(never)
  private func callOnceOrOnQueue<Payload>(
    _ payload: Payload,
    _ sticky: StickyTicket?,
    by holder: Owner.Holder
  ) -> Outcome {
    var outcome: Outcome = .skipped
    func call() {
      guard startCall(sticky, isQueued: holder != .caller) else { return }
      outcome = finishCall(payload, by: holder)
      if traits.contains(.once) { finishOnlyCall() }
    }
    if case .awaitedQueue(let queue) = extras?.destination.kind, !queue.isCurrent {
      queue.performAndWait(call)
    } else {
      call()
    }
    return outcome
  }

  @inline(__always)
  private func finishCall<Payload>(_ payload: Payload, by holder: Owner.Holder) -> Outcome {
    guard let match = closure.match(Payload.self) else { return .skipped }
    do {
      guard place.owner.isEmpty else {
        return try withOwner(for: holder) { try closure.call(payload, owner: $0, match) }
          ? .completed : .skipped
      }
      try closure.call(payload, match)
      return .completed
    } catch {
      return .failed(error)
    }
  }

  /// Whether a call may start now. If so, it counts as made.
  @inline(__always)
  func startCall(_ sticky: StickyTicket?, isQueued: Bool) -> Bool {
    guard traits.contains(.once) else { return isActive && sticky?.startCall() != false }
    return isQueued && claimsWhenQueued ? !hasEnded : claim()
  }

  /// Whether a post should pass this registration by, without running its filter or decoder. It
  /// doesn't look at an owner of the main actor's from elsewhere.
  func isKnownOrphaned() -> Bool {
    guard let isBound = place.owner.ifSome({ $0.belongsToMainActor }),
      !isBound || MainQueue.isCurrent
    else { return false }
    return !withOwner(for: .caller) { _ in }
  }

  /// Calls `body` with what the handler makes of `event`, if that can be its payload.
  @inline(__always)
  func withPayload<Payload>(
    of event: NotifyEvent,
    reporter: any Reporter,
    origin: @autoclosure () -> String?,
    _ body: (Payload) -> Void
  ) {
    func report(_ problem: String) {
      if !isOrphaned { reporter.reportMismatch(problem, at: self, event.key, origin()) }
    }
    event.withPayload(coding: extras?.coding, onMismatch: report, body)
  }

  /// Nil unless it has a `per`, whose function this runs.
  func key(of payload: some Sendable) -> CanonicalKey? {
    extras?.buffering?.value.keys?.key(of: payload)
  }

  /// Calls `body` with a protocol observer, unless it is gone.
  @inline(__always)
  func withObserver<Observer>(_ body: (Observer) throws -> Void) rethrows {
    _ = try withOwner(for: .caller) { object in
      try storedExtras.ifSome { try $0.observer?.withValue(keeping: object, body) }
    }
  }
}

extension Reporter {
  /// `problem` ends a sentence about the observer, and `origin` one about the post.
  func reportMismatch(
    _ problem: String,
    at observer: Registration,
    _ key: TopicKey?,
    _ origin: String?
  ) {
    let poster: String = origin.map { " This one was \($0)." } ?? ""
    report(.payloadMismatch, key, "The observer at \(observer.location) \(problem)\(poster)")
  }
}
