/// A handle on one observation.
///
/// If the observation has no `owner:`, the token is its owner, and releasing the token cancels it.
/// A token doesn't keep its center alive.
public final class ObserverToken: @unchecked Sendable {
  // Unchecked: `target` is set once, in `init`.
  /// An `Registration` or a `Lineage`. Weak, so that a kept token holds none of the captures.
  @exclusivity(unchecked) private weak var target: AnyObject?

  /// The token of a registration that was refused.
  package init() {}

  init(_ observation: Registration) { target = observation }

  init(_ lineage: Lineage) { target = lineage }

  deinit {
    if let observation = target as? Registration, observation.isOwnedByToken {
      observation.cancel()
    }
  }

  /// Whether a post would reach the observation: it is not cancelled or spent, and its owner,
  /// sender and center are alive.
  public var isActive: Bool { observation?.isLive ?? false }

  /// Ends the observation, along with its calls that are still waiting on an actor or queue.
  ///
  /// It doesn't wait for a call that is running. Calling it again does nothing.
  public func cancel() {
    guard let target else { return }
    guard type(of: target) == Lineage.self else { return Self.observation(target).cancel() }
    // A second round is for a replacement that raced the first.
    while let version = observation { version.cancel() }
  }

  /// Appends the token to an array, which then keeps it.
  public func store(in tokens: inout [ObserverToken]) { tokens.append(self) }

  /// Inserts the token into a set, which then keeps it.
  public func store(in tokens: inout Set<ObserverToken>) { tokens.insert(self) }

  var observation: Registration? {
    guard let target else { return nil }
    guard let lineage = target as? Lineage else { return Self.observation(target) }
    return lineage.current
  }

  private static func observation(_ target: AnyObject) -> Registration {
    // Safe: a target that is no `Lineage` is an `Registration`.
    unsafeDowncast(target, to: Registration.self)
  }
}

extension ObserverToken: Hashable {
  /// Whether two tokens are the same object.
  public static func == (left: ObserverToken, right: ObserverToken) -> Bool { left === right }

  /// Hashes the token's identity.
  public func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}
