/// A registration of which a topic has one for each identity: adding another replaces it.
///
/// Replacing is not cancelling: a post that finds a replaced version goes to the current one.
class UniqueRegistration: Registration, @unchecked Sendable {
  // Unchecked: as `Registration`.
  enum Identity: Hashable, Sendable {
    /// A named task. Adding it again always replaces it.
    case name(String)
    /// An observer. Adding it again changes nothing, unless the priority differs.
    case object(ObjectIdentifier)
  }

  final let identity: Identity
  /// Shared with the versions that this one replaces, and that replace it.
  fileprivate(set) final var currentVersion: CurrentVersion?

  init(_ identity: Identity, _ options: ObserverOptions, owner: AnyObject?) {
    self.identity = identity
    super.init(options, owner: owner)
  }

  init<Payload>(_ identity: Identity, _ options: ObserverOptions, closure: ErasedClosure<Payload>) {
    self.identity = identity
    super.init(options, closure: closure, route: .indirect)
  }

  /// The latest version, or nil once that has ended.
  final var current: UniqueRegistration? { isActive ? self : currentVersion?.current }
}

/// The successive versions of a `UniqueRegistration`.
final class CurrentVersion: Sendable {
  /// Points to a successor before its predecessor ends, so no post sees a gap.
  fileprivate let latest: AtomicReference<UniqueRegistration> = .init()

  /// The latest version, or nil once that has ended.
  var current: UniqueRegistration? {
    var ended: UniqueRegistration?
    while let version = latest.load(), version !== ended {
      if version.isActive { return version }
      ended = version
    }
    return nil
  }
}

extension Registry {
  /// Adds `registration`, or replaces the one with its identity. The token follows replacements.
  ///
  /// `onReplace` gets a living predecessor.
  @discardableResult
  func addUnique(
    _ registration: UniqueRegistration,
    to key: TopicKey,
    onReplace: (UniqueRegistration) -> Void = { _ in }
  ) -> ObserverToken {
    var replaced: UniqueRegistration?
    let versions: CurrentVersion = write {
      $0.addUnique(registration, to: key, in: self, replaced: &replaced, afterUnlock: &$1)
    }
    replaced.map(onReplace)
    return ObserverToken(versions)
  }

  func findUnique(
    _ identity: UniqueRegistration.Identity,
    of key: TopicKey
  ) -> UniqueRegistration? {
    withState { state, _ in state.channel(key)?.topic.uniques[identity] }
  }

  /// Ends the topic's registration with this identity, or with nil all that have one.
  func removeUniques(_ identity: UniqueRegistration.Identity?, of key: TopicKey) {
    write { state, afterUnlock in
      guard let channel = state.channel(key) else { return }
      for identity in identity.map({ [$0] }) ?? Array(channel.topic.uniques.keys) {
        if let found = channel.topic.uniques[identity] {
          state.remove(found, afterUnlock: &afterUnlock)
        }
      }
    }
  }
}

extension Registry.State {
  /// Adds `registration` unless an equal one is there already. Returns the versions of either.
  fileprivate mutating func addUnique(
    _ registration: UniqueRegistration,
    to key: TopicKey,
    in registry: Registry,
    replaced: inout UniqueRegistration?,
    afterUnlock: inout AfterUnlock
  ) -> CurrentVersion {
    var predecessor: UniqueRegistration? = channel(key)?.topic.uniques[registration.identity]
    if let existing = predecessor {
      let owner: AnyObject? = existing.holdOwner()
      afterUnlock.releaseLater(owner)
      if !existing.isActive || (existing.ownerID != nil && owner == nil) {
        remove(existing, afterUnlock: &afterUnlock)
        predecessor = nil
      } else if case .object = existing.identity, existing.rank == registration.rank,
        let versions = existing.currentVersion
      {
        return versions
      }
    }
    let versions: CurrentVersion = predecessor?.currentVersion ?? CurrentVersion()
    registration.currentVersion = versions
    add(registration, replacing: predecessor, to: key, in: registry, afterUnlock: &afterUnlock)
    registration.channel?.topic.uniques[registration.identity] = registration
    afterUnlock.releaseLater(versions.latest.exchange(registration))
    predecessor?.markEnded()
    replaced = predecessor
    return versions
  }

  func forgetUnique(_ registration: UniqueRegistration, in channel: Channel) {
    channel.topic.uniques.removeAndShrink(registration.identity)
    _ = registration.currentVersion?.latest.exchange(nil)
  }
}
