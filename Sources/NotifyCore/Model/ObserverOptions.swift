/// All that a caller asks of a new observer, other than its topic and its handler.
package struct ObserverOptions {
  /// Which API made a registration, for the calls that end only their own.
  ///
  /// Not an enum, which would be slow to read back from a registration's flags.
  package struct Role: Equatable, Sendable {
    static var handler: Role { Role(rawValue: 0) }
    static var foundationHandler: Role { Role(rawValue: 1) }
    package static var subscription: Role { Role(rawValue: 2) }
    package static var task: Role { Role(rawValue: 3) }
    package static var protocolObserver: Role { Role(rawValue: 4) }
    /// Makes each post of a sticky name its last value, however it was posted.
    static var keeper: Role { Role(rawValue: 5) }
    static var forward: Role { Role(rawValue: 6) }
    /// Stands for a block or selector in the bridged center, and hears the posts that don't go there.
    static var bridgedEntry: Role { Role(rawValue: 7) }
    /// Tells a post to note what becomes of it, and is given the result.
    static var tracer: Role { Role(rawValue: 8) }

    let rawValue: UInt8

    /// Whether it is one of the center's own observers, which hear Foundation through a relay.
    var isOwnObserver: Bool { self != .forward && self != .bridgedEntry }
  }

  var role: Role
  var sender: Sender = .none
  var priority: NotifyCenter.Priority = .normal
  var isOnce: Bool = false
  /// Whether someone waits for the observation to end with its sender, as a stream's reader does.
  var awaitsEnd: Bool = false
  /// Whether its payloads stay on the main actor, with its filters and keys.
  var isConfined: Bool = false
  var skipsReplay: Bool = false
  let location: SourceLocation
}

extension ObserverOptions {
  /// The highest is kept for the registrations that decide how a post goes on.
  var rank: Int {
    role == .keeper || role == .forward || role == .tracer ? .max : min(priority.rawValue, .max - 1)
  }

  @inline(__always)
  package init(
    _ role: Role,
    _ sender: AnyObject?,
    _ priority: NotifyCenter.Priority,
    once: Bool = false,
    _ fileID: StaticString,
    _ line: UInt
  ) {
    (self.role, self.sender, self.priority) = (role, Sender(object: sender), priority)
    (isOnce, location) = (once, SourceLocation(fileID, line))
  }
}
