/// Who observes what: a table that posts read without a lock, and a state for writers.
///
/// It is apart from the center so that tokens and registrations don't keep the center alive.
final class Registry: Sendable {
  /// How many orphans one post removes itself. It leaves the rest to a sweep.
  private static var orphansPerPost: Int { 64 }

  let channels: ConcurrentTable<Channel> = .init()
  /// Spares posts the look-up of `.all`.
  let hasWildcards: AtomicFlag = .init(false)
  /// The same, leaving out nil names that are observed in the bridged center.
  let hasOwnWildcards: AtomicFlag = .init(false)
  /// True from a timed sweep until the center is next used.
  let awaitsUse: AtomicFlag = .init(false)
  let hasHadMainActorHandler: AtomicFlag = .init(false)
  /// How often an observer has been replaced by one in another list.
  let moveCount: AtomicCounter = .init()
  /// No last value has a greater version.
  let stickyClock: AtomicCounter = .init()
  let bridge: FoundationBridge?
  /// Nil for a list with no center, whose observers only its own callers may look at.
  let reclaimer: Reclaimer?
  private let state: Locked<State> = .init(State())

  init(bridge: FoundationBridge? = nil, reclaimer: Reclaimer? = nil) {
    (self.bridge, self.reclaimer) = (bridge, reclaimer)
    state.withLock { $0.owners.isSwept = reclaimer != nil }
    reclaimer?.connect(to: self)
  }

  /// Ends every registration. Its owner calls this before letting go of the registry.
  func removeAll() { withState { $0.removeAll(in: self, afterUnlock: &$1) } }

  @inline(__always)
  func add(_ registration: Registration, to key: TopicKey, _ lifespan: Lifespan) -> ObserverToken {
    write { $0.add(registration, to: key, lifespan, in: self, afterUnlock: &$1) }
    _fixLifetime(lifespan)
    return ObserverToken(registration)
  }

  /// Changes the state, which counts as a use of the center.
  @inline(__always)
  func write<Result>(_ body: (inout State, inout AfterUnlock) -> Result) -> Result {
    var (counts, suspects): ((unbound: Int, ofMainActor: Int), State.Suspects) = (
      (0, 0), (nil, nil)
    )
    let result: Result = withState { state, afterUnlock in
      defer { (counts, suspects) = (state.owners.counts, state.takeSuspects()) }
      return body(&state, &afterUnlock)
    }
    if suspects.0?.hasDeadOwnerOrSender == true { suspects.0?.cancel() }
    if suspects.1?.hasDeadOwnerOrSender == true { suspects.1?.cancel() }
    if counts != (0, 0) { reclaimer?.noteWrite(leaving: counts) }
    MainChores.runIfOverdue()
    return result
  }

  /// Holds the lock for `body`.
  func withState<Result>(_ body: (inout State, inout AfterUnlock) -> Result) -> Result {
    var afterUnlock: AfterUnlock = .init()
    let result: Result = state.withLock { body(&$0, &afterUnlock) }
    afterUnlock.perform()
    return result
  }

  @inline(__always)
  func notePost() {
    if awaitsUse.value { reclaimer?.noteUse() }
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
    if let reclaimer, thread.counters.unlinkCount > Self.orphansPerPost {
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
}

extension Registration {
  fileprivate var hasDeadOwnerOrSender: Bool {
    owner?.isGone(for: .caller) == true
      || (sender?.isGone(for: .caller) == true && !hasInheritedCalls)
  }
}

// An `ObserverList` leads here, and reflection would read the state without its lock.
extension Registry: CustomReflectable {
  var customMirror: Mirror { Mirror(self, children: []) }
}
