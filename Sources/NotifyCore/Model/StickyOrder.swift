/// The newest value of a sticky topic that one observer has had, so that it gets no older one.
final class StickyOrder: Sendable {
  /// The payload type that the topic declares.
  let type: any Sendable.Type
  fileprivate let newestCalled: AtomicCounter = .init()
  fileprivate let newestBuffered: AtomicCounter = .init()

  init(of type: any Sendable.Type) { self.type = type }

  /// Whether the observer has had a newer value than that of another's ticket.
  func hasPassed(_ ticket: StickyTicket) -> Bool { newestCalled.value > ticket.version }

  /// Notes that a call starts. False if the observer has had this value or a newer one.
  @inline(__always)
  func startCall(_ version: Int64) -> Bool { version == 0 || newestCalled.raise(to: version) }

  /// Nil for a post that is not sticky, which is always heard.
  @inline(__always)
  func ticket(for version: Int64) -> StickyTicket? {
    version == 0 ? nil : StickyTicket(order: self, version: version)
  }
}

/// One sticky value on its way to one observer.
struct StickyTicket: Sendable {
  fileprivate let order: StickyOrder
  fileprivate let version: Int64

  /// Whether it is a newer value of the same topic.
  func supersedes(_ other: StickyTicket) -> Bool {
    order === other.order && version > other.version
  }

  func startCall() -> Bool { order.startCall(version) }

  /// Notes that the call is buffered. False if this value or a newer one has been.
  func enterBuffer() -> Bool { order.newestBuffered.raise(to: version) }

  /// Notes that the call will be made, whatever newer ones are. False if a post and a replay have both brought it.
  func enterUnlessRepeated() -> Bool { startCall() || order.hasPassed(self) }
}
