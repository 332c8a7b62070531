/// One topic of an `anyOf` or an `or`, with its payload's type erased.
struct GroupMember: Sendable, Equatable {
  /// A topic's decoder and filter, for events.
  struct Admission: Sendable {
    /// The decoders and filters that it is made of, which `admit` keeps alive.
    let parts: [ObjectIdentifier]
    /// Whether it needs the whole post, and not only its payload.
    let decodes: Bool
    let admit: @Sendable (NotifyEvent, _ onMismatch: (String) -> Void) -> Verdict
  }

  enum Verdict {
    /// With the event as the topic hears it.
    case admitted(NotifyEvent)
    case filteredOut, notDecoded

    var event: NotifyEvent? { if case .admitted(let event) = self { event } else { nil } }
  }

  let key: TopicKey
  /// Nil unless it is sticky.
  var stickyType: (any Sendable.Type)?
  /// Nil admits every event as it is.
  var admission: Admission?

  static func == (left: GroupMember, right: GroupMember) -> Bool {
    left.key == right.key && left.stickyType == right.stickyType
      && left.admission?.parts == right.admission?.parts
  }

  /// This member, hearing only what `outer` admits too.
  func narrowed(by outer: Admission?) -> GroupMember {
    var narrowed: GroupMember = self
    narrowed.admission = admission ?? outer
    guard let inner = admission, let outer else { return narrowed }
    narrowed.admission = Admission(
      parts: inner.parts + outer.parts,
      decodes: inner.decodes || outer.decodes
    ) { event, onMismatch in
      let verdict: Verdict = inner.admit(event, onMismatch)
      return verdict.event.map { outer.admit($0, onMismatch) } ?? verdict
    }
    return narrowed
  }
}

extension [GroupMember] {
  /// A name that is given twice is heard once, if either mention admits the event.
  mutating func add(_ member: GroupMember) {
    guard let index = firstIndex(where: { $0.key == member.key }) else { return append(member) }
    self[index].stickyType = self[index].stickyType ?? member.stickyType
    let mentions: [GroupMember.Admission?] = [self[index].admission, member.admission]
    let (checks, admitsAll): ([GroupMember.Admission], Bool) = (
      mentions.compactMap { $0 }, mentions.contains { $0 == nil }
    )
    guard !checks.isEmpty else { return }
    // An unconditional mention still lets the other decode.
    let parts: [ObjectIdentifier] =
      checks.flatMap(\.parts) + (admitsAll ? [ObjectIdentifier(Never.self)] : [])
    self[index].admission = GroupMember.Admission(
      parts: parts,
      decodes: checks.contains(where: \.decodes)
    ) { event, onMismatch in
      var verdict: GroupMember.Verdict = .notDecoded
      for check in checks where verdict.event == nil {
        verdict = check.admit(event) { if !admitsAll { onMismatch($0) } }
      }
      return admitsAll && verdict.event == nil ? .admitted(event) : verdict
    }
  }
}
