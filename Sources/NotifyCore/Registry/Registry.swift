/// Who observes what: a table that posts read without a lock, and a state for writers.
///
/// It is apart from the center so that tokens and registrations don't keep the center alive.
final class Registry: Sendable {
  /// How many orphans one post or `observe` removes itself. It leaves the rest to a sweep.
  private static var orphansPerCall: Int { 64 }

  let channels: ConcurrentTable<Channel> = .init()
  /// Spares posts the look-up of `.all`.
  let hasWildcards: AtomicFlag = .init(false)
  /// The same, leaving out nil names that are observed in the bridged center.
  let hasOwnWildcards: AtomicFlag = .init(false)
  /// True from a timed sweep until the center is next used.
  let awaitsUse: AtomicFlag = .init(false)
  let hasHadMainActorHandler: AtomicFlag = .init(false)
  let hasHadTracer: AtomicFlag = .init(false)
  /// How often an observer has been replaced by one in another list.
  let moveCount: AtomicCounter = .init()
  /// No last value has a greater version.
  let stickyClock: AtomicCounter = .init()
  let bridge: FoundationBridge?
  /// Nil for a list with no center, whose observers only its own callers may look at.
  let reclaimer: Reclaimer?
  /// What the layer above keeps for the calls that wait.
  let scheduler: (any AnyObject & Sendable)?
  private let state: Locked<State> = .init(State())

  init(
    bridge: FoundationBridge? = nil,
    reclaimer: Reclaimer? = nil,
    scheduler: (any AnyObject & Sendable)? = nil
  ) {
    (self.bridge, self.reclaimer, self.scheduler) = (bridge, reclaimer, scheduler)
    state.withLock { $0.owners.isSwept = reclaimer != nil }
    reclaimer?.connect(to: self)
  }

  /// Whether an `observe` on this thread removes orphans, for which no sweep may come. Elsewhere it runs no
  /// stranger's `deinit`.
  var writerTidies: Bool { reclaimer == nil || MainQueue.isCurrent }

  /// Ends every registration. Its owner calls this before letting go of the registry.
  func removeAll() { withState { $0.removeAll(in: self, afterUnlock: &$1) } }

  /// False, and nothing is added, if the owner allows no weak reference.
  @inline(never)
  func add(_ registration: Registration, to key: TopicKey, _ ownership: Ownership) -> Bool {
    write { $0.add(registration, to: key, ownership, in: self, afterUnlock: &$1) }
  }

  /// Changes the state, which counts as a use of the center.
  @inline(__always)
  func write<Result>(_ body: (inout State, inout AfterUnlock) -> Result) -> Result {
    var counts: (unbound: Int, ofMainActor: Int) = (0, 0)
    var suspect: Registration?
    let result: Result = withState { state, afterUnlock in
      let result: Result = body(&state, &afterUnlock)
      // A new object at its address has shown that one to be gone, at no cost.
      if let dead = state.owners.takeDisplaced() {
        if writerTidies, dead.registrations.count <= Self.orphansPerCall {
          state.removeOrphans(of: dead, afterUnlock: &afterUnlock)
        }
        state.owners.keepForSweep(dead)
      }
      counts = state.owners.counts
      suspect = state.suspect.take()
      return result
    }
    if let suspect { removeOrphans(startingAt: suspect) }
    if counts.unbound != 0 || counts.ofMainActor != 0 {
      noteUse()
      ifSome(reclaimer, keptBy: self) { $0.noteWrite(leaving: counts) }
    }
    MainChores.runIfOverdue()
    return result
  }

  /// Holds the lock for `body`.
  @inline(__always)
  func withState<Result>(_ body: (inout State, inout AfterUnlock) -> Result) -> Result {
    var afterUnlock: AfterUnlock = .init()
    let result: Result = state.withLock { body(&$0, &afterUnlock) }
    afterUnlock.perform()
    return result
  }

  @inline(__always)
  func notePost() {
    if awaitsUse.value { noteUse() }
  }

  /// Has the timed sweeps go on.
  @inline(never)
  func noteUse() {
    awaitsUse.set(false)
    ifSome(reclaimer, keptBy: self) { $0.keepTimerRunning() }
  }

  /// Takes a spent `once` out of posts' way, and removes one that has ended. It never waits.
  func unlinkSoon(_ registration: Registration) {
    if !withStateIfFree({ $0.unlink(registration, afterUnlock: &$1) }) {
      reclaimer?.unlinkLater(registration)
    }
  }

  /// Removes a registration whose owner or sender is gone, or leaves it for a sweep. It never waits.
  func removeOrphan(_ registration: Registration) {
    let thread: ThreadContext = .current
    if thread.counters.depth > 0 { thread.counters.unlinkCount += 1 }
    if let reclaimer, thread.counters.unlinkCount > Self.orphansPerCall {
      return reclaimer.sweepSoon()
    }
    _ = withStateIfFree { $0.remove(registration, afterUnlock: &$1) }
  }

  /// Something to keep while letting go of `object` off the main actor, if it belongs there.
  func holdIfOfMainActor(_ object: AnyObject) -> Any? {
    var record: Owner?
    if ThreadContext.current.counters.depth == 0 {
      record = withState { state, _ in state.owners[SenderKey(object)] }
    } else if !withStateIfFree({ state, _ in record = state.owners[SenderKey(object)] }) {
      // A post errs towards the main actor, rather than wait for the lock.
      return hasHadMainActorHandler.value ? MainActorHold(object) : nil
    }
    return record?.belongsToMainActor == true ? record?.hold(for: .center) : nil
  }

  private func withStateIfFree(_ body: (inout State, inout AfterUnlock) -> Void) -> Bool {
    var afterUnlock: AfterUnlock = .init()
    let done: Void? = state.withLockIfFree { body(&$0, &afterUnlock) }
    afterUnlock.perform()
    return done != nil
  }

  /// Goes on through the list for as long as it finds orphans, which keeps them fewer than twice the living.
  @inline(never)
  private func removeOrphans(startingAt first: Registration) {
    var next: Registration? = first
    for _ in 0..<4 {
      guard let suspect = next, suspect.hasDeadOwnerOrSender else { return }
      next = withState { state, afterUnlock in
        state.remove(suspect, afterUnlock: &afterUnlock)
        return suspect.place.channel.ifSome { channel in
          channel.countAtLastLook = 0
          return channel.nextInRotation()
        } ?? nil
      }
    }
  }
}

extension Registration {
  fileprivate var hasDeadOwnerOrSender: Bool {
    place.owner.ifSome { $0.isGone(for: .caller) } == true
      || (sender?.isGone(for: .caller) == true && !outlastsSender)
  }
}

// An `ObserverList` leads here, and reflection would read the state without its lock.
extension Registry: CustomReflectable {
  var customMirror: Mirror { Mirror(self, children: []) }
}
