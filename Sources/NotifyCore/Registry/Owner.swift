/// A registry's record of an object with which observations end: their owner, or the sender that
/// they listen to. It decides who may hold the object, and so where it may be freed.
///
/// Its atomic reference is the shared hold. Unchecked: `registrations` is guarded by the registry's lock.
final class Owner: ReferringObject<SharedHold>, @unchecked Sendable {
  /// How strictly an object belongs to the main actor.
  enum Binding: UInt64 {
    case none = 0
    /// The center's own threads must not free it.
    case addedOnMainActor = 1
    /// Nor must a post from another thread.
    case mainActorHandler = 3
  }

  /// Who is about to hold the object. Each is the bit of `Binding` that restricts it.
  enum Holder: UInt64 {
    /// A debounced call, whose own hold outlasts it.
    case debounce = 0
    /// The center itself: a queued call, the sweep, or an async `notify`.
    case center = 1
    /// A synchronous method, on its caller's thread.
    case caller = 2
  }

  enum State {
    case alive(Hold)
    /// The program has let go of it, and only a hold that waits for the main actor keeps it.
    case awaitingMainActor
    case gone
  }

  /// Keeps the object alive. Keep the hold for longer than any `object` that was read from it.
  enum Hold {
    case plain(AnyObject)
    case leased(Lease)

    var object: AnyObject {
      switch self {
      case .plain(let object): object
      case .leased(let lease): lease.shared.hold.object
      }
    }
  }

  /// One holder's part in a shared hold. When the last has gone, the main actor ends the hold.
  final class Lease {
    fileprivate let shared: SharedHold
    private let owner: Owner

    /// It takes over a lease that has begun.
    fileprivate init(on shared: SharedHold, of owner: Owner) {
      (self.shared, self.owner) = (shared, owner)
    }

    deinit { owner.endLease(on: shared) }
  }

  /// Set when there has been a shared hold.
  private static var heldFlag: UInt64 { 4 }
  private static var pausedFlag: UInt64 { 8 }
  /// Set from a pause until the calls that it has held back for the posting thread have been made.
  private static var divertedFlag: UInt64 { 16 }
  /// Set once `pausedCalls` is.
  private static var wasPausedFlag: UInt64 { 32 }
  /// By record. Few owners are ever paused, and one more word would cost each record 16 bytes.
  private static let pauses: Locked<[ObjectIdentifier: any PausedCalls]> = .init([:])

  /// Kept, since the weak reference is already nil in the object's `deinit`.
  let address: SenderKey
  private let reference: WeakReference
  /// Those that end with the object. Guarded by the registry's lock.
  @exclusivity(unchecked) var registrations: OneOrMany<Registration> = .init()

  init(_ object: AnyObject?) {
    address = SenderKey(object)
    reference = WeakReference(object: object)
    super.init()
  }

  deinit { if flags & Self.wasPausedFlag != 0 { pausedCalls = nil } }

  var belongsToMainActor: Bool { flags & Binding.addedOnMainActor.rawValue != 0 }

  var hasSharedHold: Bool { withReference { !$0.isEmpty } }

  /// Nil until it is first paused. Set it under the registry's lock.
  var pausedCalls: (any PausedCalls)? {
    @inline(__always) get { flags & Self.wasPausedFlag == 0 ? nil : findPausedCalls() }
    set {
      let id: ObjectIdentifier = .init(self)
      // The old value is returned, so as to be freed after unlocking.
      _ = Self.pauses.withLock { pauses in
        defer { if let newValue { pauses[id] = newValue } else { pauses.removeAndShrink(id) } }
        return pauses[id]
      }
      _ = insertFlags(Self.wasPausedFlag)
    }
  }

  /// Changed under the lock of its paused calls, or once the object is gone.
  var isPaused: Bool {
    get { flags & Self.pausedFlag != 0 }
    set { setFlag(Self.pausedFlag, to: newValue) }
  }

  /// Whether posts must ask its paused calls before they call it. Changed under their lock.
  var isDiverted: Bool {
    @inline(__always) get { flags & Self.divertedFlag != 0 }
    set { setFlag(Self.divertedFlag, to: newValue) }
  }

  func isBound(_ binding: Binding) -> Bool { flags & binding.rawValue == binding.rawValue }

  func bind(_ binding: Binding) {
    if !isBound(binding) { _ = insertFlags(binding.rawValue) }
  }

  func add(_ registration: Registration) { registrations.add(registration) }

  /// For a caller that holds an object at this address: whether that is the one.
  var isOfLivingObject: Bool { reference.object != nil }

  /// Never ask under a lock, unless the result outlasts it: a hold may be the last reference.
  @inline(__always)
  func state(for holder: Holder) -> State {
    guard flags & (Self.heldFlag | holder.rawValue) == 0 else {
      return stateOfBoundObject(needsLease: flags & holder.rawValue != 0 && !MainQueue.isCurrent)
    }
    return reference.object.map { .alive(.plain($0)) } ?? .gone
  }

  /// Nil unless it is alive.
  @inline(__always)
  func hold(for holder: Holder) -> Hold? {
    if case .alive(let hold) = state(for: holder) { hold } else { nil }
  }

  /// A hold that may be let go of on any thread, wherever it is taken. Nil unless it is alive.
  func holdAcrossAwaits() -> Hold? {
    if case .alive(let hold) = stateOfBoundObject(needsLease: belongsToMainActor) {
      hold
    } else {
      nil
    }
  }

  /// Whether it has been deallocated. One that awaits the main actor could still come back through a
  /// weak reference.
  func isGone(for holder: Holder) -> Bool {
    guard !allowsPlainHold(for: holder, isOnMainActor: { MainQueue.isCurrent }) else {
      return !isOfLivingObject
    }
    return if case .gone = state(for: holder) { true } else { false }
  }

  /// The common case of `hold`, which retains nothing else. In any other it returns false, and does nothing.
  @inline(__always)
  func withPlainHold(
    for holder: Holder,
    isOnMainActor: () -> Bool,
    _ body: (AnyObject) throws -> Void
  ) rethrows -> Bool {
    guard allowsPlainHold(for: holder, isOnMainActor: isOnMainActor), let object = reference.object
    else {
      return false
    }
    try body(object)
    _fixLifetime(object)
    return true
  }

  /// The common case of a lease, which allocates nothing. In any other it returns false, and does nothing.
  @inline(__always)
  func withLease(_ body: (AnyObject) throws -> Void) rethrows -> Bool {
    guard flags & Self.heldFlag != 0, let shared = sharedHold else { return false }
    shared.beginLease()
    defer { endLease(on: shared) }
    guard !shared.hold.isOnlyReference else { return false }
    try withExtendedLifetime(shared.hold.object, body)
    return true
  }

  /// Ends the shared hold, unless someone has a lease on it. Call it on the main actor.
  @Sendable func endSharedHold() {
    guard hasSharedHold, let shared = sharedHold else { return }
    if shared.noteEndAttempt() { _ = withReference { $0.exchange(nil) } }
  }

  @inline(never)
  private func findPausedCalls() -> (any PausedCalls)? {
    Self.pauses.withLock { $0[ObjectIdentifier(self)] }
  }

  private func setFlag(_ flag: UInt64, to isSet: Bool) {
    while case let old = flags, !word.replace(old, with: isSet ? old | flag : old & ~flag) {}
    _fixLifetime(self)
  }

  @inline(__always)
  private func allowsPlainHold(for holder: Holder, isOnMainActor: () -> Bool) -> Bool {
    let flags: UInt64 = flags
    return flags & (Self.heldFlag | Self.divertedFlag) == 0
      && (flags & holder.rawValue == 0 || isOnMainActor())
  }

  private var sharedHold: SharedHold? { withReference { $0.load() } }

  @inline(__always)
  private func endLease(on shared: SharedHold) {
    if shared.endLease() { queueEndOfSharedHold() }
  }

  /// A chore even on the main actor, where the caller may hold a lock.
  @inline(never)
  private func queueEndOfSharedHold() { MainChores.add(endSharedHold) }

  @inline(never)
  private func stateOfBoundObject(needsLease: Bool) -> State {
    guard let shared = sharedHold ?? (needsLease ? makeSharedHold() : nil) else {
      return needsLease ? .gone : reference.object.map { .alive(.plain($0)) } ?? .gone
    }
    shared.beginLease()
    let lease: Lease = .init(on: shared, of: self)
    return shared.hold.isOnlyReference ? .awaitingMainActor : .alive(.leased(lease))
  }

  /// Out of line, so that its own reference to the object is gone when it returns.
  @inline(never)
  private func makeSharedHold() -> SharedHold? {
    guard let made = reference.object.map(SharedHold.init) else { return nil }
    _ = insertFlags(Self.heldFlag)
    return withReference { $0.replace(nil, with: made) } ? made : sharedHold ?? made
  }
}
