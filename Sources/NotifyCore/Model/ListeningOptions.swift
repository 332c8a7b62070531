/// What a topic value asks of those who listen through it. Posts ignore it.
struct ListeningOptions: Sendable {
  /// Runs on the posting thread, before everything else.
  var filter: TopicFilter?
  var buffering: Buffering = .init()
  var isUnique: Bool = false
  /// The topics of an `anyOf` or an `or`.
  var members: [GroupMember] = []
  /// What is wrong with one of the options.
  var misuse: String?
  /// The payload type of the topic that this one hears as events.
  var declaredType: (any Sendable.Type)?
  /// That topic's decoder and filter.
  var admission: GroupMember.Admission?

  /// Why nobody can listen with these options.
  var refusal: String? {
    guard misuse == nil, buffering.keys != nil, buffering.waitingCallLimit == nil else {
      return misuse
    }
    return "per has nothing to apply to. Add latest, buffered, debounced or throttled."
  }

  /// Whether a post runs a filter or a key of the user's.
  var hasClosures: Bool {
    filter != nil || buffering.keys != nil || members.contains { $0.admission != nil }
  }

  /// Narrows the filter that there may be.
  mutating func addFilter<Payload>(_ isIncluded: @escaping @Sendable (Payload) -> Bool) {
    filter =
      filter.map { earlier in
        TopicFilter { (payload: Payload) in earlier.accepts(payload) && isIncluded(payload) }
      } ?? TopicFilter(isIncluded)
  }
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

/// Keeps a topic small, and so cheap to post through.
final class SharedListeningOptions: Sendable {
  let value: ListeningOptions

  init(_ value: ListeningOptions) { self.value = value }
}
