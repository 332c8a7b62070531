/// What the layer above keeps for a registration whose calls may be queued.
protocol RegistrationRoute: AnyObject, Sendable {
  /// Whether calls wait or run that a successor would take over.
  var hasCalls: Bool { get }
  /// The registration has ended, and with it those that it had replaced.
  func observationDidEnd()
  /// A registration that was replaced has been cancelled.
  func predecessorDidEnd()
}

/// What the layer above keeps for an owner that has been paused.
protocol PausedCalls: AnyObject, Sendable {
  /// Whether calls of this observation have been paused, and are not over. Ask during a use.
  func hasCalls(of registration: Registration) -> Bool
  /// Drops the calls of a registration that has ended. Unless that was replaced, so have its predecessors.
  func dropCalls(of registration: Registration)
}

extension Registration {
  /// What few registrations have, kept apart so that the others stay small. What most posts read is
  /// constant, and so needs no retain.
  final class Extras {
    let destination: Destination
    let route: (any RegistrationRoute)?
    let senderFilter: SenderFilter?
    let coding: TopicCoding?
    let filter: TopicFilter?
    let stickyOrder: StickyOrder?
    let turnstile: Turnstile?
    let succession: Succession?
    /// Each topic of an `anyOf` or an `or` has a member, which has a use of the group, and passes its posts on.
    let group: Registration?
    var members: [Registration] = []
    /// A member's decoder and filter, or a selector's.
    var admission: GroupMember.Admission?
    /// Nil unless it bounds its calls, which in a pause it may with no route.
    var buffering: Box<Buffering>?
    /// How many stand-ins wait, for it and for those that it has replaced.
    var standInCount: SharedCounter?
    /// For a listener with a buffer of its own, such as a stream.
    var gauge: BufferGauge?
    var observer: UnretainedExistential?

    init(
      destination: Destination = .postingThread,
      route: (any RegistrationRoute)? = nil,
      senderFilter: SenderFilter? = nil,
      coding: TopicCoding? = nil,
      filter: TopicFilter? = nil,
      stickyType: (any Sendable.Type)? = nil,
      turnstile: Turnstile? = nil,
      succession: Succession? = nil,
      group: Registration? = nil
    ) {
      (self.destination, self.route) = (destination, route)
      (self.senderFilter, self.coding, self.filter) = (senderFilter, coding, filter)
      (stickyOrder, self.turnstile) = (stickyType.map(StickyOrder.init), turnstile)
      (self.succession, self.group) = (succession, group)
    }
  }

  /// What few registrations have, and may be read without a use. It holds nothing of the user's.
  final class Links {
    let sender: Owner?
    /// What the layer above keeps for a task.
    let task: AnyObject?
    /// Shared with the registrations that this one replaces, and that replace it.
    let versions: Versions?

    init(sender: Owner? = nil, task: AnyObject? = nil, versions: Versions? = nil) {
      (self.sender, self.task, self.versions) = (sender, task, versions)
    }
  }

  /// Not an `OptionSet`, whose generic methods would take a third of a post in a debug build.
  struct Traits: Equatable {
    static var none: Traits { Traits(rawValue: 0) }
    static var once: Traits { Traits(rawValue: 1) }
    static var async: Traits { Traits(rawValue: 2) }
    /// Its calls are queued even where they could run at once.
    static var neverInline: Traits { Traits(rawValue: 4) }
    /// A later post may drop its queued call.
    static var buffered: Traits { Traits(rawValue: 8) }
    /// Its calls are made on a queue for which the post waits.
    static var awaited: Traits { Traits(rawValue: 16) }
    static var awaitsEnd: Traits { Traits(rawValue: 32) }
    /// It is sticky, and a post must see to it that no other thread is delivering to it.
    static var exclusive: Traits { Traits(rawValue: 64) }
    static var debounced: Traits { Traits(rawValue: 128) }
    static var filtered: Traits { Traits(rawValue: 256) }
    /// It listens to one sender, which is an object or a value.
    static var fromSender: Traits { Traits(rawValue: 512) }
    /// It is a task of `.all`.
    static var wildcardTask: Traits { Traits(rawValue: 1_024) }
    static var sticky: Traits { Traits(rawValue: 2_048) }
    /// One queued call may serve it and its like in the same lane.
    static var batched: Traits { Traits(rawValue: 4_096) }
    static var hasMailbox: Traits { Traits(rawValue: 8_192) }
    /// Its payloads are freed on the main actor.
    static var confined: Traits { Traits(rawValue: 16_384) }
    /// It has a filter or keys that run on the main actor.
    static var screened: Traits { Traits(rawValue: 32_768) }

    let rawValue: UInt16

    static func | (left: Traits, right: Traits) -> Traits {
      Traits(rawValue: left.rawValue | right.rawValue)
    }

    /// Whether it has any of these.
    func contains(_ traits: Traits) -> Bool { rawValue & traits.rawValue != 0 }

    func isSubset(of traits: Traits) -> Bool { rawValue & ~traits.rawValue == 0 }

    mutating func insert(_ traits: Traits) { self = self | traits }
  }
}
