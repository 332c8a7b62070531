// Nobody tells a registry that an owner or a sender is gone. A registration that has lost one is an
// orphan, and a sweep is a search for those.
//
// Looking holds each object for a moment, and removing an orphan runs any `deinit`. So a center sweeps
// in the background, and looks at the main actor's objects there. Waking a thread is slow, so it
// sweeps only when it has grown, about once a second while in use, and for a flush.

import Dispatch

/// Decides when a center's orphans are removed, and takes captures to where they may be freed.
///
/// Unchecked: `registry` is set once, before any work is queued.
final class Reclaimer: @unchecked Sendable {
  /// The sweep of the main actor's objects, or of all others.
  private final class Sweep: Sendable {
    private let demand: AtomicCounter = .init()
    /// How many objects the last one left.
    let survivors: AtomicCounter = .init()

    /// How many objects make the next one due.
    var limit: Int { 2 * Int(survivors.value) + Reclaimer.lowestLimit }

    var isWanted: Bool { demand.value > 0 }

    /// Returns whether the caller must queue a sweep. Otherwise it shares one that has yet to start, and
    /// that is counted as work if its own would be.
    func ask(isCounted: Bool = false) -> Bool { demand.raise(to: isCounted ? 2 : 1) }

    /// Notes that a sweep starts, and returns whether anyone has asked since the last one did.
    func takeDemand() -> Bool { demand.update { $0 > 0 ? 0 : nil } }
  }

  private static var lowestLimit: Int { 1_024 }
  private static var checksPerStep: Int { 256 }
  /// How long a flush waits for an actor that may never get to it, such as a tool's main actor.
  private static var patience: DispatchTimeInterval { .seconds(2) }
  private static let queueMarker: DispatchSpecificKey<Bool> = .init()

  private weak var registry: Registry?
  private let queue: DispatchQueue = .init(label: "swift-notify.reclaimer")
  private let (backgroundSweep, mainSweep): (Sweep, Sweep) = (Sweep(), Sweep())
  private let isTimerRunning: AtomicFlag = .init(false)
  /// The work that has been handed to an actor.
  private let handOvers: WorkTracker = .init()
  /// Whether that has outlasted a flush's patience, and none of it has finished since.
  private let isHandOverStalled: AtomicFlag = .init(false)

  /// Whether the caller is a `deinit` that a sweep has set off, and so must not wait for one.
  static var isSweeping: Bool {
    DispatchQueue.getSpecific(key: queueMarker) != nil || MainChores.isUnderWay
  }

  func connect(to registry: Registry) {
    self.registry = registry
    queue.setSpecific(key: Self.queueMarker, value: true)
  }

  /// Frees `captures` on `actor`, or with nil in the background.
  static func handOver(_ captures: Captures, to actor: (any Actor)?, of registry: Registry?) {
    let reclaimer: Reclaimer? = registry?.reclaimer
    guard let actor else { return (reclaimer?.queue ?? .global()).async { captures.release() } }
    let work: WorkCount? = reclaimer?.handOvers.enter()
    @Sendable func release() {
      captures.release()
      reclaimer?.endHandOver(work)
    }
    guard actor !== MainActor.shared else { return MainChores.add(release) }
    Task.detached { await actor.perform(release) }
  }

  /// Sweeps, and calls `done` when the orphans are freed. A caller on the main actor does that one's
  /// part now.
  func tidy(then done: @escaping @Sendable () -> Void) {
    sweepOnMainActorSoon()
    MainChores.runIfOnMainActor()
    afterHandOvers { [self] in
      // Whoever else has asked for a sweep may not have queued it yet.
      _ = backgroundSweep.ask()
      queue.async { [self] in
        sweepInBackgroundIfWanted()
        registry?.bridge?.waitForRemovals()
        afterHandOvers(done)
      }
    }
  }

  @inline(__always)
  func noteWrite(leaving counts: (unbound: Int, ofMainActor: Int)) {
    if max(counts.unbound, counts.ofMainActor) > Self.lowestLimit { sweepIfGrown(to: counts) }
  }

  private func sweepIfGrown(to counts: (unbound: Int, ofMainActor: Int)) {
    if counts.unbound > backgroundSweep.limit { sweepInBackgroundSoon() }
    if counts.ofMainActor > mainSweep.limit { sweepOnMainActorSoon() }
    // The main queue has had plenty of time, so this may be a tool that never runs it.
    if counts.ofMainActor > 8 * mainSweep.limit { MainChores.runIfOnMainActor() }
  }

  func keepTimerRunning() {
    if isTimerRunning.set(true) { startTimer() }
  }

  func sweepSoon() {
    sweepInBackgroundSoon()
    if !mainSweep.isWanted { queue.async { self.sweepOnMainActorSoon() } }
  }

  /// For a post, which could not wait for the lock.
  func unlinkLater(_ registration: Registration) {
    queue.async { self.registry?.withState { $0.unlink(registration, afterUnlock: &$1) } }
  }

  private func startTimer() {
    // A large registry is swept less often, so that sweeps take a small share of a processor.
    let size: Int64 = backgroundSweep.survivors.value + mainSweep.survivors.value
    DispatchQueue.global().asyncAfter(deadline: .now() + max(1, Double(size) / 100_000)) {
      [weak self] in self?.tick()
    }
  }

  /// Keeps the timer going while the center is in use, so that posts need not start it, and while
  /// someone waits for an observation to end.
  private func tick() {
    guard let registry else { return }
    let (mayFindAny, isAwaited): (Bool, Bool) = registry.withState { state, _ in
      let mayFindAny: Bool = !state.owners.isEmpty || !state.idleChannels.isEmpty
      // Under the lock, so that the next registration finds the timer stopped.
      if !mayFindAny { isTimerRunning.set(false) }
      return (mayFindAny, state.awaitedEndCount > 0)
    }
    guard mayFindAny else { return }
    if registry.awaitsUse.set(true) || isAwaited {
      sweepSoon()
      return startTimer()
    }
    isTimerRunning.set(false)
    if !registry.awaitsUse.value { keepTimerRunning() }
  }

  private func sweepInBackgroundSoon() {
    if backgroundSweep.ask() { queue.async { self.sweepInBackgroundIfWanted() } }
  }

  private func sweepInBackgroundIfWanted() {
    guard backgroundSweep.takeDemand() else { return }
    var records: ArraySlice<Owner> = beginSweep(onMainActor: false)
    while !records.isEmpty { records = sweepStep(records, onMainActor: false) }
    guard let registry, registry.bridge != nil else { return }
    registry.withState { $0.stopIdleRelays(afterUnlock: &$1) }
    FoundationTokens.shared.prune()
  }

  private func sweepOnMainActorSoon() {
    guard let registry, registry.withState({ state, _ in state.owners.counts.ofMainActor > 0 })
    else {
      return
    }
    // Counted first, so that whoever shares it waits for it. With no handler on the main actor, nothing
    // says that this program runs its main queue.
    let work: WorkCount? = registry.hasHadMainActorHandler.value ? handOvers.enter() : nil
    guard mainSweep.ask(isCounted: work != nil) else { return work?.leave() ?? () }
    // Each step is a chore of its own, and so behind those that may yet let an owner go.
    MainChores.add { [self] in
      _ = mainSweep.takeDemand()
      sweepOnMainActor(beginSweep(onMainActor: true), thenLeaving: work)
    }
  }

  /// In short steps, between which the main actor does its other work.
  private func sweepOnMainActor(_ records: ArraySlice<Owner>, thenLeaving work: WorkCount?) {
    guard !records.isEmpty else { return endHandOver(work) }
    MainChores.add { [self] in
      sweepOnMainActor(sweepStep(records, onMainActor: true), thenLeaving: work)
    }
  }

  private func beginSweep(onMainActor: Bool) -> ArraySlice<Owner> {
    let records: [Owner] =
      registry?.withState { state, _ in state.owners.records(ofMainActor: onMainActor) } ?? []
    // All count as survivors until they are found dead, or each write would ask for another sweep.
    _ = (onMainActor ? mainSweep : backgroundSweep).survivors.update { _ in Int64(records.count) }
    return records[...]
  }

  /// Checks the first few of `records`, and returns the rest.
  private func sweepStep(_ records: ArraySlice<Owner>, onMainActor: Bool) -> ArraySlice<Owner> {
    let checked: ArraySlice<Owner> = records.prefix(Self.checksPerStep)
    let dead: [Owner] = checked.filter { record in
      if onMainActor { record.endSharedHold() }
      return record.isGone(for: .center)
    }
    registry?.withState { state, afterUnlock in
      for record in dead { state.removeOrphans(of: record, afterUnlock: &afterUnlock) }
      for record in checked { state.owners.removeIfUnused(record) }
    }
    _ = (onMainActor ? mainSweep : backgroundSweep).survivors.update {
      max(0, $0 - Int64(dead.count))
    }
    return records.dropFirst(Self.checksPerStep)
  }

  private func endHandOver(_ work: WorkCount?) {
    isHandOverStalled.set(false)
    work?.leave()
  }

  /// Calls `next` when the actors have done what they were handed, or have had their time.
  private func afterHandOvers(_ next: @escaping @Sendable () -> Void) {
    guard !handOvers.isIdle, !isHandOverStalled.value else { return next() }
    let waiting: Locked<(@Sendable () -> Void)?> = .init(next)
    let alarm: Alarm = .init(at: .now() + Self.patience) { [self] in
      guard let next = waiting.withLock({ $0.take() }) else { return }
      isHandOverStalled.set(true)
      next()
    }
    handOvers.after(handOvers.mark()) {
      withExtendedLifetime(alarm) { waiting.withLock { $0.take() }?() }
    }
  }
}

extension Actor {
  fileprivate func perform(_ body: @Sendable () -> Void) { body() }
}
