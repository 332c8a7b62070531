/// What a topic value asks of those who listen through it. Posts ignore it.
struct ListeningOptions<Payload: Sendable>: Sendable {
  /// Runs on the posting thread, before everything else.
  var filter: TopicFilter?
  var buffering: Buffering = .init()
  var isUnique: Bool = false
  /// The topics of an `anyOf`.
  var members: [GroupMember] = []
  /// Why nobody can listen through this value.
  var misuse: String?
  /// The payload type of the topic that this one hears as events.
  var declaredType: (any Sendable.Type)?
}

extension ListeningOptions: Equatable {
  static func == (left: Self, right: Self) -> Bool {
    left.filter === right.filter && left.buffering == right.buffering
      && left.isUnique == right.isUnique
      && left.members == right.members && left.misuse == right.misuse
  }
}

/// A filter with an identity, since closures can't be compared. It rejects a payload of another type.
typealias TopicFilter = ErasedFunction

extension TopicFilter {
  @inline(__always)
  func accepts<Payload>(_ payload: Payload) -> Bool { call(payload, otherwise: false) }
}

/// How many calls may wait, and when they start.
struct Buffering: Sendable, Equatable {
  /// Nil is no limit.
  var capacity: Int?
  var isLatest: Bool = false
  var debounce: Debounce?

  var isNeverInline: Bool { isLatest || debounce != nil }

  var waitingCallLimit: Int? { debounce == nil ? capacity : 1 }

  var summary: String? {
    debounce != nil ? "debounced" : isLatest ? "latest" : capacity.map { "buffers \($0)" }
  }
}

struct Debounce: Sendable, Equatable {
  let pause: Interval
  /// From the first post that a call stands for.
  let maxWait: Interval
}

/// Keeps a topic small, and so cheap to post through.
final class SharedListeningOptions<Payload: Sendable>: Sendable {
  let value: ListeningOptions<Payload>

  init(_ value: ListeningOptions<Payload>) { self.value = value }
}
