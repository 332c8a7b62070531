/// The successive registrations of a named task or a protocol observer, of which a topic has one at a
/// time. Replacing is not cancelling: a post that finds an old version goes to the current one.
final class Versions: Sendable {
  enum Identity: Hashable, Sendable {
    /// A task. Adding it again always replaces it.
    case name(String)
    /// An observer. Adding it again changes nothing, unless the priority differs.
    case object(ObjectIdentifier)
  }

  let identity: Identity
  /// Points to a successor before its predecessor ends, so no post sees a gap.
  let latest: AtomicReference<Registration> = .init()

  init(_ identity: Identity) { self.identity = identity }

  /// The latest version, or nil once that has ended.
  var current: Registration? {
    var ended: Registration?
    while let version = latest.load(), version !== ended {
      if version.isActive { return version }
      ended = version
    }
    return nil
  }
}

extension Registration {
  /// Calls `body` with the latest version, in use, unless that has ended.
  func withCurrentVersion(_ body: (Registration) -> Void) {
    while let current, current.whileInUse({ body(current) }) == nil {}
  }
}

extension Registry {
  /// Adds `registration`, or replaces the one with its identity. Returns the one that stands for the
  /// identity now, and a living one that it has replaced.
  func addVersion(
    _ registration: Registration,
    as identity: Versions.Identity,
    to key: TopicKey,
    _ ownership: Ownership
  ) -> (current: Registration, replaced: Registration?) {
    write { state, afterUnlock in
      var old: Registration? = state.channel(key)?.topic.uniques[identity]
      if let owner = old?.owner {
        let hold: Owner.Hold? = owner.hold(for: .caller)
        afterUnlock.doLater { _fixLifetime(hold) }
        if hold == nil, let orphan = old.take() { state.remove(orphan, afterUnlock: &afterUnlock) }
      }
      if let old, case .object = identity, old.rank == registration.rank { return (old, nil) }
      registration.links = Registration.Links(
        task: registration.links?.task,
        versions: old?.versions ?? Versions(identity)
      )
      state.add(
        registration,
        replacing: old,
        to: key,
        ownership,
        in: self,
        afterUnlock: &afterUnlock
      )
      if let old { state.remove(old, afterUnlock: &afterUnlock) }
      return (registration, old)
    }
  }

  /// Ends the topic's registration with this identity, or with nil all that have one.
  func removeVersions(_ identity: Versions.Identity?, of key: TopicKey) {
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
