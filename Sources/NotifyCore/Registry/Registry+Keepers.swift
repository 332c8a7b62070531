// A name is sticky for a payload type while it has a last value or a sticky observer of that type. A
// keeper then heads its list, so posts of other names pay nothing for it.

/// One name's keeper of one type.
struct Keeper {
  let registration: Registration
  /// The sticky observers of its type, and the last value if that has it.
  fileprivate var reasonCount: Int
}

extension Registry.State {
  /// Counts a sticky observer or a last value that comes or goes.
  mutating func countReason<Payload: Sendable>(
    toKeep type: Payload.Type,
    by change: Int,
    for key: TopicKey,
    in registry: Registry,
    afterUnlock: inout AfterUnlock
  ) {
    guard let channel = channel(key),
      let index = channel.topic.keepers.firstIndex(where: { $0.registration.payloadType == type })
    else {
      // With none to count down, the registry is being emptied.
      guard change > 0 else { return }
      let keeper: Registration = .init(
        ObserverOptions(.keeper, nil, .normal, #fileID, #line),
        taking: type,
        extras: nil
      )
      add(keeper, to: key, Ownership(), in: registry, afterUnlock: &afterUnlock)
      keeper.channel?.topic.keepers.append(Keeper(registration: keeper, reasonCount: change))
      return
    }
    channel.topic.keepers[index].reasonCount += change
    guard channel.topic.keepers[index].reasonCount == 0 else { return }
    remove(channel.topic.keepers[index].registration, afterUnlock: &afterUnlock)
  }
}

extension BorrowedList<Registration> {
  var hasKeeper: Bool {
    @inline(__always) get {
      contains(where: { $0.role == .keeper }, amongFirst: { $0.rank == .max })
    }
  }
}
