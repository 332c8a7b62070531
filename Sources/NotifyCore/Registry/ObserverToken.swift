/// A handle on one observation.
///
/// If the observation has no `owner:`, the token is its owner, and releasing the token cancels it.
/// A token doesn't keep its center alive.
public final class ObserverToken: Sendable {
  /// Nil if the observer was refused. One that has ended holds nothing of the user's.
  private let first: Registration?

  @inline(__always)
  init(_ registration: consuming Registration? = nil) { first = registration }

  deinit {
    if let first, first.isOwnedByToken { first.cancel() }
  }

  /// Whether a post would reach the observation: it is not cancelled or spent, and its owner,
  /// sender and center are alive.
  public var isActive: Bool { registration?.isLive ?? false }

  /// Ends the observation, along with its calls that are still waiting on an actor or queue.
  ///
  /// It doesn't wait for a call that is running. Calling it again does nothing.
  public func cancel() {
    first?.cancel()
    // A second round is for a replacement that raced the first.
    while let version = first?.versions?.current { version.cancel() }
  }

  /// Appends the token to an array, which then keeps it.
  public func store(in tokens: inout [ObserverToken]) { tokens.append(self) }

  /// Inserts the token into a set, which then keeps it.
  public func store(in tokens: inout Set<ObserverToken>) { tokens.insert(self) }

  var registration: Registration? { first?.versions?.current ?? first }
}

extension NotifyCenter {
  /// Foundation's name for the token of a message's observer. Releasing it ends the observation.
  public typealias ObservationToken = ObserverToken
}

extension ObserverToken: Hashable {
  /// Whether two tokens are the same object.
  public static func == (left: ObserverToken, right: ObserverToken) -> Bool { left === right }

  /// Hashes the token's identity.
  public func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}
