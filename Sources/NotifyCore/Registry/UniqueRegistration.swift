/// What a facade keeps in a `UniqueRegistration`.
package protocol UniqueContent: AnyObject, Sendable {
  /// What `summary` says beyond priority, owner and source line.
  var details: [String] { get }

  /// Handles a post to `observation`, which was current a moment ago.
  func receive(_ post: inout Post, for observation: UniqueRegistration)
}

/// An observation of which a topic has one for each identity: adding another replaces it.
///
/// Replacing is not cancelling: a post that finds a replaced version goes to the current one.
package final class UniqueRegistration: Registration, @unchecked Sendable {
  // Unchecked: as `Registration`.
  package enum Identity: Hashable, Sendable {
    /// A named task. Adding it again always replaces it.
    case name(String)
    /// An observer. Adding it again changes nothing, unless the priority differs.
    case object(ObjectIdentifier)
  }

  let identity: Identity
  package let content: any UniqueContent
  /// Shared with the versions that this one replaces, and that replace it.
  @exclusivity(unchecked) package internal(set) var lineage: Lineage?

  package init(
    _ identity: Identity,
    _ content: any UniqueContent,
    _ options: Options,
    owner: AnyObject?
  ) {
    self.identity = identity
    self.content = content
    super.init(options, owner: owner)
  }

  /// Whether this version has neither ended nor been replaced.
  package var isCurrent: Bool { state.isActive }

  /// The latest version, or nil once that has ended.
  package var current: UniqueRegistration? { isCurrent ? self : lineage?.current }

  /// Lends `body` the content while the owner is kept alive, unless either has ended.
  ///
  /// A replaced version still counts: this is for contents that all versions agree on.
  @inline(__always)
  package func withOwnerAlive(_ body: (any UniqueContent) throws -> Void) rethrows {
    guard isCurrent || lineage?.current != nil else { return }
    guard let owner else { return expire() }
    try body(content)
    _fixLifetime(owner)
  }

  override var details: [String] { content.details }

  override func receive(_ post: inout Post) { passOn(&post) }

  /// Gives the post to the current version, if there is one.
  package func passOn(_ post: inout Post) {
    if isCurrent {
      content.receive(&post, for: self)
    } else if let successor = lineage?.current {
      successor.content.receive(&post, for: successor)
    }
  }
}

/// The successive versions of a `UniqueRegistration`.
package final class Lineage: Sendable {
  /// Points to a successor before its predecessor ends, so no post sees a gap.
  let latest: AtomicReference<UniqueRegistration> = .init()

  /// The latest version, or nil once that has ended.
  package var current: UniqueRegistration? {
    var ended: UniqueRegistration?
    while let version = latest.load(), version !== ended {
      if version.isCurrent { return version }
      ended = version
    }
    return nil
  }
}
