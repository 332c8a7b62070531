/// The registrations of one topic and one sender, or of one topic and any sender.
///
/// Unchecked: posts read the constants alone. The rest is guarded by the registry's
/// lock.
final class Channel: VersionedList<Registration>, @unchecked Sendable {
  /// What concerns a topic as a whole, and so is kept in its channel for any sender.
  struct Topic {
    var senderChannels: [SenderKey: Channel] = [:]
    var uniques: [Versions.Identity: Registration] = [:]
    var keepers: [Keeper] = []
  }

  let key: TopicKey
  let sender: SenderKey
  /// Weak, because an idle thread may keep the channels of a center that has been released.
  private(set) weak var registry: Registry?
  /// While there is one, a keeper is in the list.
  let lastValue: AtomicReference<LastValue> = .init()
  /// How long the list was when an `observe` last looked for orphans in it, and found none.
  var countAtLastLook: Int = 0
  var topic: Topic = .init()
  // These concern the topic too. Every add and removal reads them, which is quicker outside a struct.
  var relay: FoundationRelay?
  /// The center's own observers, whatever their sender. Counted only with a bridge.
  var ownObserverCount: Int = 0
  /// Spares later observers a look at the relay.
  var hasStartedRelay: Bool = false
  /// Whether it is among the registry's `idleChannels`.
  var wasIdle: Bool = false

  init(key: TopicKey, sender: SenderKey, registry: Registry) {
    self.key = key
    self.sender = sender
    self.registry = registry
    super.init(hash: Self.hash(key, sender))
  }

  var isEmpty: Bool { count == 0 && relay == nil && topic.senderChannels.isEmpty }

  /// For a topic's channel for any sender: all of that topic's registrations.
  var registrationsOfAllSenders: [Registration] {
    elements + topic.senderChannels.values.flatMap(\.elements)
  }

  @inline(__always)
  static func hash(_ key: TopicKey, _ sender: SenderKey) -> Int { key.hash ^ sender.hash }

  @inline(__always)
  func matches(_ key: TopicKey, _ sender: SenderKey) -> Bool {
    self.sender == sender && self.key.isSame(as: key)
  }
}
