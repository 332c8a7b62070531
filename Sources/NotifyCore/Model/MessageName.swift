import Foundation

/// The topic of a message's type.
///
/// A message with a name of its own travels as a Foundation-style post, and any other as a typed one.
struct MessageName: Sendable {
  /// Notes whether a type's `name` is the default. Comparing can't tell, since one may be declared with
  /// the same text.
  private final class Inquiry {
    let type: any Any.Type
    var foundDefault: Bool = false

    init(_ type: any Any.Type) { self.type = type }
  }

  private static let known: TypeTable<MessageName> = .init()
  private static let inquiry: ThreadLocal<Inquiry> = .init()

  let key: TopicKey
  let isOwn: Bool

  init<Message: NotifyCenter.MainActorMessage>(of type: Message.Type) {
    self = Self.with(type, name: type.name) { $0 }
  }

  init<Message: NotifyCenter.AsyncMessage>(of type: Message.Type) {
    self = Self.with(type, name: type.name) { $0 }
  }

  @inline(never)
  private init(of type: any Any.Type, asking name: () -> Notification.Name) {
    let inquiry: Inquiry = .init(type)
    var declared: String = ""
    Self.inquiry.withValue(inquiry) { declared = name().rawValue }
    isOwn = !inquiry.foundDefault
    key = TopicKey(name: isOwn ? avoidingFoundationsMessages(declared, of: type) : declared)
  }

  /// Lends `body` the topic of `type`, whose `name` is read only the first time.
  @inline(__always)
  static func with<Result>(
    _ type: any Any.Type,
    name: @autoclosure () -> Notification.Name,
    _ body: (MessageName) -> Result
  ) -> Result {
    known.withValue(for: type, orMake: { MessageName(of: type, asking: name) }, body)
  }

  /// No two types have the same, since that of a private or local one has its context's address.
  static func defaultName(of type: any Any.Type) -> Notification.Name {
    if let inquiry = inquiry.value, inquiry.type == type { inquiry.foundDefault = true }
    return .init(avoidingFoundationsMessages(String(reflecting: type), of: type))
  }
}
