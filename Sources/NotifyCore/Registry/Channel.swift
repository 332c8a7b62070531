/// The observations of one topic and one sender, or of one topic and any sender.
///
/// Unchecked: posts read `snapshot` alone. The rest is guarded by the registry's lock.
final class Channel: NameTableEntry, @unchecked Sendable {
  let snapshot: AtomicReference<Snapshot> = .init()
  /// A cycle, which `Ledger.removeAll` breaks when the center goes.
  let registry: Registry
  @exclusivity(unchecked) var seats: VersionedList = .init()

  // What concerns the topic as a whole is kept in its channel for any sender.
  @exclusivity(unchecked) var senderChannels: [SenderKey: Channel] = [:]
  @exclusivity(unchecked) var uniques: [UniqueRegistration.Identity: UniqueRegistration] = [:]
  @exclusivity(unchecked) var relay: FoundationRelay?
  /// The observations that want Foundation's posts, whatever their sender.
  @exclusivity(unchecked) var listenerCount: Int = 0

  init(key: TopicKey, sender: SenderKey, registry: Registry) {
    self.registry = registry
    super.init(key: key, sender: sender)
  }

  var isEmpty: Bool { seats.count == 0 && senderChannels.isEmpty }
}
