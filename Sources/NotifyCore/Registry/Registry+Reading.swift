// How posts find their registrations, without a lock.
//
// The table is returned before any handler runs, so a slow handler pins its own lists and nothing
// else.

extension Registry {
  /// Call it between adding a successor to one list, and removing its predecessor from another.
  func noteMove() { moveCount.add(1) }

  /// For a read of several lists, which could otherwise come too soon for the one and too late for the other.
  @inline(__always)
  func readMissingNoMove<Lists: ~Copyable>(_ read: () -> Lists) -> Lists {
    while true {
      let count: Int64 = moveCount.value
      let lists: Lists = read()
      if _fastPath(moveCount.value == count) { return lists }
    }
  }

  /// The registrations of `key` that have no sender filter.
  @inline(__always)
  func borrowUnfiltered(_ key: TopicKey, on thread: ThreadContext) -> BorrowedList<Registration> {
    let table: ConcurrentTable<Channel>.Reader = channels.borrowForRepeatedReads(on: thread)
    let list: BorrowedList<Registration> = table.borrowList(key, .none, on: thread)
    table.end()
    return list
  }

  /// Whether anyone listens to `key` from this sender in particular.
  @inline(__always)
  func hasChannel(_ key: TopicKey, _ sender: SenderKey, on thread: ThreadContext) -> Bool {
    let table: ConcurrentTable<Channel>.Reader = channels.borrowForRepeatedReads(on: thread)
    let isFound: Bool = table.contains(hash: Channel.hash(key, sender)) { $0.matches(key, sender) }
    table.end()
    return isFound
  }

  /// The registrations of a name and of `.all`, each with and without a sender filter.
  @inline(__always)
  func borrowMerged(
    _ key: TopicKey,
    _ sender: SenderKey,
    includesWildcards: Bool,
    on thread: ThreadContext
  ) -> MergedCursor<Registration> {
    let table: ConcurrentTable<Channel>.Reader = channels.borrowForRepeatedReads(on: thread)
    let hasSender: Bool = sender != .none
    let lists: MergedCursor<Registration> = .init(
      table.borrowList(key, .none, on: thread),
      hasSender ? table.borrowList(key, sender, on: thread) : .init(on: thread),
      includesWildcards ? table.borrowList(.all, .none, on: thread) : .init(on: thread),
      includesWildcards && hasSender
        ? table.borrowList(.all, sender, on: thread) : .init(on: thread)
    )
    table.end()
    return lists
  }

  /// The registrations of `key` that have this sender filter, or none.
  func borrow(_ key: TopicKey, from sender: SenderKey) -> BorrowedList<Registration> {
    channels.borrow(on: .current).borrowList(key, sender, on: .current)
  }

  /// Those with no sender filter, in call order. Unlike borrowed ones, they are not in use.
  func registrations(of key: TopicKey) -> [Registration] { borrow(key, from: .none).collect() }
}

extension ConcurrentTable<Channel>.Reader {
  @inline(__always)
  fileprivate func borrowList(
    _ key: TopicKey,
    _ sender: SenderKey,
    on thread: ThreadContext
  ) -> BorrowedList<Registration> {
    BorrowedList(in: self, hash: Channel.hash(key, sender), on: thread) { $0.matches(key, sender) }
  }
}
