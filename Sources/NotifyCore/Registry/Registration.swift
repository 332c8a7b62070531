/// What the layer above keeps for a registration whose calls may be queued.
protocol RegistrationRoute: AnyObject, Sendable {
  /// Whether calls wait or run that a successor would take over.
  var hasCalls: Bool { get }
  /// The registration has ended, and with it those that it had replaced.
  func observationDidEnd()
  /// A registration that was replaced has been cancelled.
  func predecessorDidEnd()
}

/// One observer's entry in a registry: a handler, a task, a protocol observer or a forward.
///
/// Its closure and its extras last until its last use ends, and may be read only during a use. The
/// registry has one until it removes the entry, and a post has one through its borrowed list. Anyone
/// else begins their own. So a token or a queued call holds nothing of the user's.
///
/// Unchecked: beside that, the variables are written once, before the entry is published.
final class Registration: ListElement, @unchecked Sendable {
  /// What few registrations have, kept apart so that the others stay small.
  final class Extras {
    var destination: Destination = .postingThread
    var route: (any RegistrationRoute)?
    var asyncClosure: AsyncClosure?
    var senderFilter: SenderFilter?
    /// A `TopicCoding` of the payload type.
    var coding: AnyObject?
    var filter: ErasedFilter?
    var stickyOrder: StickyOrder?
    var turnstile: Turnstile?
    var succession: Succession?
    /// Each topic of an `anyOf` has a member, which has a use of the group, and passes its posts on.
    var members: [Registration] = []
    var group: Registration?
    var admission: GroupMember.Admission?
    /// For a listener with a buffer of its own, such as a stream.
    var gauge: BufferGauge?
    var observer: UnretainedExistential?
  }

  /// What few registrations have, and may be read without a use. It holds nothing of the user's.
  final class Links {
    let sender: Owner?
    /// What the layer above keeps for a task.
    let task: AnyObject?
    /// Shared with the registrations that this one replaces, and that replace it.
    let versions: Versions?

    init(sender: Owner? = nil, task: AnyObject? = nil, versions: Versions? = nil) {
      (self.sender, self.task, self.versions) = (sender, task, versions)
    }
  }

  struct Traits: OptionSet {
    static var once: Traits { Traits(rawValue: 1) }
    static var async: Traits { Traits(rawValue: 2) }
    /// Its calls are queued even where they could run at once.
    static var neverInline: Traits { Traits(rawValue: 4) }
    /// A later post may drop its queued call.
    static var buffered: Traits { Traits(rawValue: 8) }
    /// Its calls are made on a queue for which the post waits.
    static var awaited: Traits { Traits(rawValue: 16) }
    static var awaitsEnd: Traits { Traits(rawValue: 32) }
    /// It is sticky, and a post must see to it that no other thread is delivering to it.
    static var exclusive: Traits { Traits(rawValue: 64) }
    static var debounced: Traits { Traits(rawValue: 128) }

    let rawValue: UInt8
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
    /// It needs more than a call of its closure.
    static var indirect: UInt64 { 32 }
    static var all: UInt64 { 63 }
    /// It has been removed for a successor, without ending.
    static var replaced: UInt64 { 64 }
    static var warnedOfUserInfo: UInt64 { 128 }
    // Above the flags, to save a word.
    static var traitsShift: UInt64 { 8 }
    static var roleShift: UInt64 { 16 }
  }

  // In the order that packs best: there may be very many of these.
  private let line: UInt32
  private let fileID: FileName
  let payloadType: any Sendable.Type
  @exclusivity(unchecked) private(set) var closure: StoredClosure
  @exclusivity(unchecked) private(set) var storedExtras: StoredReference<Extras>
  @exclusivity(unchecked) var storedOwner: StoredReference<Owner> = .init()
  @exclusivity(unchecked) var links: Links?
  var channel: Channel?

  /// With no extras, it is a plain handler on the posting thread or on the main actor.
  @inline(__always)
  init<Payload: Sendable>(
    _ options: ObserverOptions,
    taking _: Payload.Type,
    _ closure: consuming StoredClosure = .init(),
    isOnMainActor: Bool = false,
    traits: Traits = [],
    extras: Extras?
  ) {
    (fileID, line) = (options.location.fileID, options.location.line)
    var traits: Traits = traits
    if options.isOnce { traits.insert(.once) }
    if options.awaitsEnd { traits.insert(.awaitsEnd) }
    payloadType = Payload.self
    storedExtras = StoredReference(extras)
    self.closure = closure
    let flags: UInt64 = (isOnMainActor ? Flag.onMainActor : 0) | (extras == nil ? 0 : Flag.indirect)
    let constants: UInt64 =
      UInt64(traits.rawValue) << Flag.traitsShift | UInt64(options.role.rawValue) << Flag.roleShift
    super.init(rank: options.rank, flags: flags | constants)
  }

  var traits: Traits { Traits(rawValue: UInt8(truncatingIfNeeded: flags >> Flag.traitsShift)) }

  var role: ObserverOptions.Role {
    .init(rawValue: UInt8(truncatingIfNeeded: flags >> Flag.roleShift)) ?? .handler
  }

  var extras: Extras? { storedExtras.value }

  var owner: Owner? { storedOwner.value }

  var sender: Owner? { links?.sender }

  var versions: Versions? { links?.versions }

  var location: SourceLocation { SourceLocation(fileID: fileID, line: line) }

  /// `.none` unless it listens to one object.
  var senderKey: SenderKey { sender?.address ?? .none }

  var isOnMainActor: Bool { flags & Flag.onMainActor != 0 }

  /// Whether dropping the token ends the registration.
  var isOwnedByToken: Bool { owner == nil && (role == .handler || role == .forward) }

  var isStream: Bool { traits.contains(.awaitsEnd) && role == .handler }

  var isEndAwaited: Bool { sender != nil && traits.contains(.awaitsEnd) }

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
    role != .keeper && !isReplaced && whileInUse { (extras?.group ?? self).isActive } == true
      && !isOrphaned
  }

  /// The latest version, or nil once that has ended.
  var current: Registration? { isActive ? self : versions?.current }

  /// Whether it is a plain handler that a post may call, at once or when the main actor is free.
  @inline(__always)
  func isPlain(ifMainActorIsFree isFree: () -> Bool) -> Bool {
    let flags: UInt64 = flags & Flag.all
    return flags == 0 || (flags == Flag.onMainActor && isFree())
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
    if !isRemoved { channel?.registry?.write { $0.remove(self, afterUnlock: &$1) } }
    guard isReplaced, !hasEnded else { return }
    markEnded()
    whileInUse { extras?.route?.predecessorDidEnd() }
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
    extras?.group?.endUse()
    var actor: (any Actor)?
    if case .actor(let reference) = extras?.destination.kind { actor = reference.actor }
    var captures: (OpaqueClosure?, Extras?)? = (closure.take(), storedExtras.take())
    // A post that outlasts a sweep must not be the one to free all that it found.
    let isLeftToPost: Bool =
      flags & Flag.removedBySweep != 0 && ThreadContext.current.counters.depth > 0
    if flags & Flag.onMainActor != 0, isLeftToPost || !MainQueue.isCurrent {
      actor = MainActor.shared
    }
    guard actor != nil || isLeftToPost else { return Captures.release(&captures) }
    Reclaimer.handOver(Captures(captures.take() as Any), to: actor, of: channel?.registry)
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
