/// Whose queued calls a main-actor post, a `resume` or a token's flush asks about.
enum Recipient: Hashable {
  case owner(ObjectIdentifier)
  /// The handlers that one source file added with no owner.
  case file(String)
  case handler(ObjectIdentifier)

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
}

/// A lane's line, filed by recipient. A call is also filed under the handlers of its followers.
struct RecipientIndex {
  private var calls: [Recipient: LazyHeap<Call>] = [:]

  init(_ line: [Call]) { for call in line { add(call) } }

  mutating func add(_ call: Call) {
    Self.forEachRecipient(of: call) { recipient in
      calls[recipient, default: LazyHeap { $0.state == .inLine && !$0.isOnlyToBeSkipped }]
        .insert(call, at: call.place)
    }
  }

  /// Notes that `call` has left the line.
  mutating func prune(around call: Call) {
    Self.forEachRecipient(of: call) { _ = first(for: $0, through: 0) }
  }

  func all(for recipient: Recipient) -> [Call] { calls[recipient]?.members.map(\.element) ?? [] }

  mutating func first(for recipient: Recipient, through horizon: UInt64) -> Call? {
    guard let first = calls[recipient]?.first() else {
      calls.removeAndShrink(recipient)
      return nil
    }
    return first.key <= horizon ? first.element : nil
  }

  private static func forEachRecipient(of call: Call, _ body: (Recipient) -> Void) {
    body(Recipient(ownerOf: call.registration))
    body(Recipient(call))
    // A follower has no mailbox.
    for follower in call.followers?.elements ?? [] { body(.handler(ObjectIdentifier(follower))) }
  }
}
