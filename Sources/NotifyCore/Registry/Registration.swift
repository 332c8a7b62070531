/// One observer's entry in a registry. Subclasses say what a post does to it.
///
/// Unchecked: the variables are written under the registry's lock. Those that a post reads are
/// written once, before the registration is published.
class Registration: CallableElement, @unchecked Sendable {
  /// Whether the post loop may call the closure itself, and pass `receive` by.
  enum Route: UInt64 {
    case direct = 0
    case indirect = 4
    /// Direct in a post from the main actor that finds nothing waiting there.
    case directOnMainActor = 16
  }

  private enum Flag {
    /// A `once` registration whose one call has been claimed, and may still be waiting.
    static var claimed: UInt64 { 1 }
    static var ended: UInt64 { 2 }

    /// The owner has a main-actor handler, and so must not be freed anywhere else.
    static var mainBound: UInt64 { 8 }
  }

  // In the order that packs best: there may be very many of these.
  private final let fileID: StaticString
  final let role: ObserverOptions.Role
  private final let line: UInt32
  final var channel: Channel?

  /// A registration that does all its work in `receive`.
  init(_ options: ObserverOptions, owner: AnyObject?) {
    (fileID, line, role) = (options.location.fileID, options.location.line, options.role)
    super.init(owner: owner, rank: options.priority.rawValue, flags: Route.indirect.rawValue)
  }

  @inline(__always)
  init<Payload>(_ options: ObserverOptions, closure: ErasedClosure<Payload>, route: Route) {
    (fileID, line, role) = (options.location.fileID, options.location.line, options.role)
    super.init(closure, rank: options.priority.rawValue, flags: route.rawValue)
  }

  /// Handles a post. The registration may have ended since the post began.
  func receive(_ post: inout Post) {}

  /// What `summary` says beyond priority, owner and source line.
  var details: [String] { [] }

  var senderFilter: SenderFilter? { nil }

  /// The registrations that a spent `once` takes along. Ask under the registry's lock.
  var companions: [Registration] { [] }

  /// Called under the registry's lock, once, when the registration has been removed. Returns those
  /// that end with it.
  func detach(afterUnlock: inout AfterUnlock) -> [Registration] { [] }

  /// `.none` unless it listens to one object.
  final var senderKey: SenderKey { senderFilter?.key ?? .none }

  final var location: SourceLocation { SourceLocation(fileID, UInt(line)) }

  /// Whether it has neither ended nor spent its `once`.
  final var isActive: Bool { flags & (Flag.claimed | Flag.ended) == 0 }

  /// Whether the post loop may call the closure. `isMainActorClear` is asked only if it matters.
  @inline(__always)
  final func isDirect(isMainActorClear: () -> Bool) -> Bool {
    let flags: UInt64 = flags
    return flags == 0
      || (flags & ~(Flag.mainBound | Route.directOnMainActor.rawValue) == 0 && isMainActorClear())
  }

  final var isDirectOnMainActor: Bool { flags & Route.directOnMainActor.rawValue != 0 }

  final var hasEnded: Bool { flags & Flag.ended != 0 }

  /// Whether dropping the token ends the registration.
  final var isOwnedByToken: Bool { ownerID == nil && (role == .handler || role == .forward) }

  /// Whether the registration can end by an object being deallocated, which nobody tells us about.
  final var isMortal: Bool { ownerID != nil || senderKey != .none }

  /// Whether the owner or the sender is gone. Never ask under a lock: the answer takes a
  /// reference, which may turn out to be the last.
  final var isOrphaned: Bool {
    (ownerID != nil && holdOwner() == nil) || senderFilter?.isGone == true
  }

  /// The same for a post, which doesn't look at a main-actor owner from elsewhere.
  final var isKnownOrphaned: Bool { (!isMainBound || MainQueue.isCurrent) && isOrphaned }

  final var isMainBound: Bool { flags & Flag.mainBound != 0 }

  /// Call it before the registration is added, or under the registry's lock.
  final func bindToMainActor() { _ = insertFlags(Flag.mainBound) }

  /// Something that keeps the owner alive, and frees it only where it may. Nil if there is none.
  @inline(__always)
  final func holdOwner() -> AnyObject? { isMainBound ? holdMainBoundOwner() : owner }

  @inline(never)
  private final func holdMainBoundOwner() -> AnyObject? {
    // Or each call would keep a released owner alive for the next.
    guard let ownerID, !MainActorHold.isAllThatKeeps(ownerID) else { return nil }
    return MainQueue.isCurrent ? owner : owner.map(MainActorHold.init)
  }

  /// Whether a post would call this registration.
  final var isLive: Bool { isActive && !isOrphaned }

  /// Takes the one call of a `once` registration. Returns true to one caller at most.
  final func claim() -> Bool { insertFlags(Flag.claimed) & (Flag.claimed | Flag.ended) == 0 }

  /// Returns true to the first caller.
  @discardableResult
  final func markEnded() -> Bool { insertFlags(Flag.ended) & Flag.ended == 0 }

  /// Ends the registration, and waits for the registry's lock to unlink it.
  final func cancel() { channel?.registry?.write { $0.remove(self, afterUnlock: &$1) } }

  /// Ends the registration from inside a post, which must not wait for the lock.
  final func expire() {
    if markEnded() { channel?.registry?.unlinkSoon(self) }
  }

  /// Ends the registration, unless its owner only waits for the main actor to free it. A weak
  /// reference could still bring that one back.
  final func expireIfOrphaned() {
    if !isMainBound || isGone { expire() }
  }

  /// Whether the owner or the sender has been deallocated.
  final var isGone: Bool {
    guard let ownerID, isMainBound, MainActorHold.isAllThatKeeps(ownerID) else { return isOrphaned }
    return false
  }

  /// Calls `body` with the post's data as a `Payload`, if it is one or can be decoded as one.
  @inline(__always)
  final func withPayload<Payload>(
    of post: inout Post,
    coding: TopicCoding<Payload>?,
    _ body: (inout Post, Payload) -> Void
  ) {
    if !post.withExactPayload(body) { withConvertedPayload(of: &post, coding: coding, body) }
  }

  // Out of line, because merely mentioning `Payload?` costs a metadata look-up.
  @inline(never)
  private final func withConvertedPayload<Payload>(
    of post: inout Post,
    coding: TopicCoding<Payload>?,
    _ body: (inout Post, Payload) -> Void
  ) {
    if Payload.self == NotifyEvent.self {
      body(&post, asSameType(post.event))
    } else if Payload.self == Void.self, coding == nil {
      body(&post, asSameType(()))
    } else if let converted = convertedPayload(of: &post, coding: coding) {
      body(&post, converted)
    }
  }

  private final func convertedPayload<Payload>(
    of post: inout Post,
    coding: TopicCoding<Payload>?
  ) -> Payload? {
    guard !isKnownOrphaned else {
      // It has ended, so it neither decodes nor has a mismatch to report.
      expireIfOrphaned()
      return nil
    }
    let (event, reporter): (NotifyEvent, any Reporter) = (post.event, post.reporter)
    return event.payload(coding: coding) { reportMismatch($0, to: reporter, key: event.key) }
  }

  final func reportMismatch(_ problem: String, to reporter: any Reporter, key: TopicKey) {
    if !isOrphaned {
      reporter.report(.payloadMismatch, key, "The observer at \(location) \(problem)")
    }
  }
}

extension Registration: Hashable {
  static func == (left: Registration, right: Registration) -> Bool { left === right }

  func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}

// A token leads here, and subclasses have closure types whose metadata crashes before iOS 18.
extension Registration: CustomReflectable {
  var customMirror: Mirror { Mirror(self, children: ["location": "\(location)"]) }
}
