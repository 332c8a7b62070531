/// One observer's entry in a registry: a handler, a task, a protocol observer or a forward.
///
/// Its closure and its extras last until its last use ends, and may be read only during a use. The
/// registry has one until it removes the entry, and a post has one through its borrowed list. Anyone
/// else begins their own. So a token or a queued call holds nothing of the user's.
///
/// Unchecked: beside that, the variables are written once, before the entry is published.
final class Registration: ListElement, Removable, @unchecked Sendable {
  /// What the registry gives it when it is added.
  struct Place: ~Copyable {
    var owner: StoredReference<Owner> = .init()
    var links: StoredReference<Links> = .init()
    var channel: StoredReference<Channel> = .init()
  }

  /// Why a registration leaves the registry.
  enum Removal {
    case end, sweep, succession
  }

  private enum Flag {
    /// A `once` whose one call has been claimed, and may still be queued.
    static var spent: UInt64 { 1 }
    static var ended: UInt64 { 2 }
    /// The registry has taken it out of every table.
    static var removed: UInt64 { 4 }
    static var removedBySweep: UInt64 { 8 }
    static var onMainActor: UInt64 { 16 }
    /// It needs more than a call of its filter and its closure.
    static var indirect: UInt64 { 32 }
    static var all: UInt64 { 63 }
    /// It has been removed for a successor, without ending.
    static var replaced: UInt64 { 64 }
    static var warnedOfUserInfo: UInt64 { 128 }
    // Above the flags, to save a word.
    static var traitsShift: UInt64 { 8 }
    static var roleShift: UInt64 { 24 }

    static func of(_ traits: Traits) -> UInt64 { UInt64(traits.rawValue) << traitsShift }
  }

  // In the order that packs best: there may be very many of these.
  private let line: UInt32
  private let fileID: FileName
  let payloadType: any Sendable.Type
  @exclusivity(unchecked) private(set) var closure: StoredClosure
  @exclusivity(unchecked) private(set) var storedExtras: StoredReference<Extras>
  @exclusivity(unchecked) var place: Place = .init()

  /// A plain one is a synchronous handler, on the posting thread or on the main actor, that at most has a
  /// decoder, an object to listen to, and a filter or a sticky topic.
  @inline(__always)
  init<Payload: Sendable>(
    _ options: borrowing ObserverOptions,
    taking _: Payload.Type,
    _ closure: consuming StoredClosure = .init(),
    isOnMainActor: Bool = false,
    isPlain: Bool = false,
    traits: Traits = .none,
    extras: Extras?
  ) {
    (fileID, line) = (options.location.fileID, options.location.line)
    var traits: Traits = traits
    if options.isOnce { traits.insert(.once) }
    if options.awaitsEnd { traits.insert(.awaitsEnd) }
    if options.isConfined { traits.insert(.confined) }
    if options.sender.isSome { traits.insert(.fromSender) }
    payloadType = Payload.self
    storedExtras = StoredReference(extras)
    self.closure = closure
    let flags: UInt64 = (isOnMainActor ? Flag.onMainActor : 0) | (isPlain ? 0 : Flag.indirect)
    let constants: UInt64 =
      Flag.of(traits) | UInt64(options.role.rawValue) << Flag.roleShift
    super.init(rank: options.rank, flags: flags | constants)
  }

  var traits: Traits {
    @inline(__always) get {
      Traits(rawValue: UInt16(truncatingIfNeeded: flags >> Flag.traitsShift))
    }
  }

  var role: ObserverOptions.Role {
    @inline(__always) get { .init(rawValue: UInt8(truncatingIfNeeded: flags >> Flag.roleShift)) }
  }

  var extras: Extras? { storedExtras.value }

  /// Its group, or else itself. Read it during a use.
  var whole: Registration { extras?.group ?? self }

  var decodes: Bool { storedExtras.ifSome { $0.coding != nil } == true }

  var owner: Owner? { place.owner.value }

  var channel: Channel? { place.channel.value }

  var links: Links? {
    get { place.links.value }
    set { place.links = StoredReference(newValue) }
  }

  var sender: Owner? { place.links.ifSome { $0.sender } ?? nil }

  var versions: Versions? { place.links.ifSome { $0.versions } ?? nil }

  var pausedCalls: (any PausedCalls)? {
    @inline(__always) get { place.owner.ifSome { $0.pausedCalls } ?? nil }
  }

  var location: SourceLocation { SourceLocation(fileID: fileID, line: line) }

  /// `.none` unless it listens to one object.
  var senderKey: SenderKey { sender?.address ?? .none }

  var isOnMainActor: Bool { flags & Flag.onMainActor != 0 }

  var mayBeQueued: Bool { isOnMainActor || traits.contains(.neverInline) }

  /// Whether pausing its owner holds its calls back.
  var isPausable: Bool {
    (role == .handler || role == .subscription) && !traits.contains(.debounced)
  }

  /// Whether dropping the token ends the registration.
  var isOwnedByToken: Bool {
    place.owner.isEmpty && (role == .handler || role == .forward || role == .tracer)
  }

  var isStream: Bool { traits.contains(.awaitsEnd) && role == .handler }

  var isEndAwaited: Bool { traits.contains(.awaitsEnd) && sender != nil }

  /// Whether it has neither ended nor spent its `once`.
  var isActive: Bool { flags & (Flag.spent | Flag.ended) == 0 }

  var hasEnded: Bool { flags & Flag.ended != 0 }

  var isRemoved: Bool { flags & Flag.removed != 0 }

  var isReplaced: Bool { flags & Flag.replaced != 0 }

  /// Whether its owner or its sender is no longer alive. Never ask under a lock.
  var isOrphaned: Bool {
    (owner != nil && owner?.hold(for: .caller) == nil)
      || (sender != nil && sender?.hold(for: .caller) == nil)
  }

  /// Whether a post would call it, or its group.
  var isLive: Bool {
    role != .keeper && !isReplaced && whileInUse { whole.isActive } == true
      && !isOrphaned
  }

  /// The latest version, or nil once that has ended.
  var current: Registration? { isActive ? self : versions?.current }

  /// Nil unless it is an active plain handler with none of these traits. The flags are read once.
  @inline(__always)
  func plainness(unless excluded: Traits) -> (isOnMainActor: Bool, isFiltered: Bool)? {
    let flags: UInt64 = flags
    guard flags & (Flag.all & ~Flag.onMainActor | Flag.of(excluded)) == 0 else { return nil }
    return (flags & Flag.onMainActor != 0, flags & Flag.of(.filtered) != 0)
  }

  /// Takes the one call of a `once`. Returns true to one caller at most.
  func claim() -> Bool { insertFlags(Flag.spent) & (Flag.spent | Flag.ended) == 0 }

  var wasWarnedOfUserInfo: Bool { flags & Flag.warnedOfUserInfo != 0 }

  /// Returns true to the first caller.
  func claimUserInfoWarning() -> Bool {
    insertFlags(Flag.warnedOfUserInfo) & Flag.warnedOfUserInfo == 0
  }

  func markEnded() { _ = insertFlags(Flag.ended) }

  /// Returns true to the first caller, which holds the registry's lock.
  func markRemoved(_ cause: Removal) -> Bool {
    let flags: UInt64 =
      switch cause {
      case .end: Flag.removed | Flag.ended
      case .sweep: Flag.removed | Flag.ended | Flag.removedBySweep
      case .succession: Flag.removed | Flag.replaced
      }
    return !isRemoved && insertFlags(flags) & Flag.removed == 0
  }

  /// Ends the registration, and waits for the registry's lock to remove it.
  func cancel() {
    guard !isRemoved else { return endAsPredecessor() }
    channel?.registry?.write { $0.remove(self, afterUnlock: &$1) }
  }

  /// Drops the calls that one which was replaced still has.
  func endAsPredecessor() {
    guard isReplaced, !hasEnded else { return }
    markEnded()
    whileInUse {
      extras?.route?.predecessorDidEnd()
      pausedCalls?.dropCalls(of: self)
    }
  }

  /// Ends a `once` after its call. Nobody else can be using the closure, so its captures go here.
  @inline(never)
  func finishOnlyCall() {
    markEnded()
    channel?.registry?.unlinkSoon(self)
    var captures: OpaqueClosure? = closure.take()
    Captures.release(&captures)
  }

  /// Frees the captures, with the isolation that the handler had.
  override func didEndLastUse() {
    let flags: UInt64 = flags
    assert(flags & Flag.removed != 0, "The registry let go of an entry that it still has.")
    var actor: (any Actor)?
    storedExtras.ifSome { extras in
      extras.group?.endUse()
      if case .actor(let reference) = extras.destination.kind { actor = reference.actor }
    }
    let thread: ThreadContext = .current
    var captures: (OpaqueClosure?, Extras?)? = (closure.take(), storedExtras.take())
    // A post that outlasts a sweep must not be the one to free all that it found.
    let isLeftToPost: Bool = flags & Flag.removedBySweep != 0 && thread.counters.depth > 0
    if flags & Flag.onMainActor != 0, isLeftToPost || !thread.isOnMainQueue {
      actor = MainActor.shared
    }
    guard actor != nil || isLeftToPost else { return Captures.release(&captures, on: thread) }
    handOver(captures.take() as Any, to: actor)
  }

  @inline(never)
  private func handOver(_ captures: consuming Any, to actor: (any Actor)?) {
    Reclaimer.handOver(Captures(captures), to: actor, of: channel?.registry)
  }
}

extension Registration: Hashable {
  static func == (left: Registration, right: Registration) -> Bool { left === right }

  func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}

// A token leads here, and on to closure types whose metadata crashes before iOS 18.
extension Registration: CustomReflectable {
  var customMirror: Mirror { Mirror(self, children: ["location": "\(location)"]) }
}
