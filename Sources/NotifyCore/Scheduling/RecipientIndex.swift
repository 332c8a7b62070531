/// Whose queued calls a main-actor post asks about.
enum Recipient: Hashable {
  case owner(ObjectIdentifier)
  /// The handlers that one source file added with no owner.
  case file(String)
  case handler(ObjectIdentifier)
  /// Those of a handler's calls that are stand-ins.
  case standIns(of: ObjectIdentifier)

  init(ownerOf registration: Registration) {
    self =
      registration.owner.map { .owner(ObjectIdentifier($0)) }
      ?? .file(registration.location.fileID.description)
  }

  /// A handler and those that it has replaced share a mailbox, and count as one. Ask during a use.
  init(_ registration: Registration) {
    self = .handler(ObjectIdentifier(registration.route?.mailbox ?? registration))
  }

  init(_ call: Call) { self = .handler(ObjectIdentifier(call.route?.mailbox ?? call.registration)) }

  var standIns: Recipient { if case .handler(let id) = self { .standIns(of: id) } else { self } }
}

/// The main lane's line, filed by recipient.
struct RecipientIndex {
  private var calls: [Recipient: LazyHeap<Call>] = [:]

  init(_ line: [Call]) { for call in line { add(call) } }

  mutating func add(_ call: Call) {
    for recipient in Self.recipients(of: call) {
      calls[recipient, default: LazyHeap { $0.state == .inLine && !$0.registration.hasEnded }]
        .insert(call, at: call.place)
    }
  }

  /// Notes that `call` has left the line.
  mutating func prune(around call: Call) {
    for recipient in Self.recipients(of: call) { _ = first(for: recipient, through: 0) }
  }

  mutating func first(for recipient: Recipient, through horizon: UInt64) -> Call? {
    guard let first = calls[recipient]?.first() else {
      calls.removeAndShrink(recipient)
      return nil
    }
    return first.key <= horizon ? first.element : nil
  }

  private static func recipients(of call: Call) -> [Recipient] {
    let (owner, handler): (Recipient, Recipient) = (
      Recipient(ownerOf: call.registration), Recipient(call)
    )
    return call.isStandIn ? [owner, handler, handler.standIns] : [owner, handler]
  }
}
