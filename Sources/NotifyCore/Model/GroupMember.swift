/// One topic of an `anyOf`, with its payload's type erased.
struct GroupMember: Sendable {
  typealias Filter = @Sendable (NotifyEvent, _ onMismatch: (String) -> Void) -> Bool

  let key: TopicKey
  var isSticky: Bool
  /// Nil accepts every event.
  var accepts: Filter?

  /// This member, hearing only what `filter` accepts too.
  func narrowed(by filter: Filter?) -> GroupMember {
    guard let filter else { return self }
    return GroupMember(key: key, isSticky: isSticky) { [accepts] in
      accepts?($0, $1) != false && filter($0, $1)
    }
  }
}

extension [GroupMember] {
  /// A name that is given twice is heard once, if either mention accepts the event.
  mutating func add(_ member: GroupMember) {
    guard let index = firstIndex(where: { $0.key == member.key }) else { return append(member) }
    self[index].isSticky = self[index].isSticky || member.isSticky
    if let first = self[index].accepts, let second = member.accepts {
      self[index].accepts = { first($0, $1) || second($0, $1) }
    } else {
      self[index].accepts = nil
    }
  }
}
