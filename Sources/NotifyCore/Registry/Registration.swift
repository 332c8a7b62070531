/// One registration with a center. Subclasses say what a post does to it.
///
/// Unchecked: the variables are written under the registry's lock. Those that a post reads are
/// written once, before the observation is published.
package class Registration: @unchecked Sendable {
  /// Which API made an observation, for the calls that end only their own.
  package enum Role: UInt8, Sendable {
    case handler, foundationHandler, subscription, task, protocolObserver, forward
  }

  /// What every observation has, whatever it does with a post.
  package struct Options {
    let role: Role
    let priority: NotifyCenter.Priority
    let fileID: StaticString
    let line: UInt

    package init(
      _ role: Role,
      priority: NotifyCenter.Priority = .normal,
      fileID: StaticString,
      line: UInt
    ) {
      self.role = role
      self.priority = priority
      self.fileID = fileID
      self.line = line
    }
  }

  // In the order that packs best: there may be very many of these.
  /// The payload type that the post loop may pass straight to the handler, if there is one.
  final let directPayloadType: (any Any.Type)?
  final let fileID: StaticString
  final let state: RegistrationState = .init()
  final let role: Role
  final let line: UInt32
  final let priority: NotifyCenter.Priority
  /// The registry's clock when this was added.
  @exclusivity(unchecked) final var sequence: UInt64 = 0
  @exclusivity(unchecked) package private(set) final weak var owner: AnyObject?
  /// Kept beside `owner`, which is already nil in the owner's `deinit`.
  final let ownerID: ObjectIdentifier?
  @exclusivity(unchecked) final var channel: Channel?
  @exclusivity(unchecked) final var seatIndex: UInt32 = 0
  /// The position in the registry's `Roster`, or `.max` when not there.
  @exclusivity(unchecked) final var rosterIndex: UInt32 = .max

  init(_ options: Options, owner: AnyObject?, directPayloadType: (any Any.Type)? = nil) {
    self.directPayloadType = directPayloadType
    fileID = options.fileID
    role = options.role
    line = UInt32(clamping: options.line)
    priority = options.priority
    self.owner = owner
    ownerID = owner.map(ObjectIdentifier.init)
  }

  /// Handles a post. The observation may have ended since the post began.
  func receive(_ post: inout Post) {}

  /// What `summary` says beyond priority, owner and source line.
  var details: [String] { [] }

  var senderFilter: SenderFilter? { nil }

  /// Whether dropping the token ends the observation.
  final var isOwnedByToken: Bool { ownerID == nil && (role == .handler || role == .forward) }

  /// Whether the observation can end by an object going away, which nobody tells us about.
  final var isMortal: Bool { ownerID != nil || senderFilter != nil }

  /// Whether the owner or the sender is gone. Never ask under a lock: the answer takes a
  /// reference, which may turn out to be the last.
  package final var isOrphaned: Bool {
    (ownerID != nil && owner == nil) || senderFilter?.isGone == true
  }

  /// Whether a post would call this observation.
  final var isLive: Bool { state.isActive && !isOrphaned }

  final func isCalled(before other: Registration) -> Bool {
    priority == other.priority ? sequence < other.sequence : priority > other.priority
  }

  /// Ends the observation, and waits for the registry's lock to unlink it.
  final func cancel() {
    channel?.registry.write { $0.remove(self, aftermath: &$1) }
  }

  /// Ends the observation from inside a post, which must not wait: unlinking is left as a chore.
  package final func expire() {
    if state.end() { channel?.registry.addChore(.unlink(self)) }
  }
}

extension Registration: Hashable {
  package static func == (left: Registration, right: Registration) -> Bool { left === right }

  package func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}
