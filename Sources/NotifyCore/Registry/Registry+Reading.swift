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
    channels.readRepeatedly(on: thread) { $0.borrowList(key, .none, on: thread) }
  }

  /// What `body` makes of a name's channel for any sender, vacant or not. It must call none of the user's code.
  @inline(__always)
  func withChannel<Result>(
    of key: TopicKey,
    on thread: ThreadContext,
    _ body: (Channel) -> Result?
  ) -> Result? {
    channels.readRepeatedly(on: thread) { table in
      table.withEntry(hash: Channel.hash(key, .none), where: { $0.matches(key, .none) }, body)
    }
  }

  /// The registrations of `key` for any sender, and those for `sender`.
  @inline(__always)
  func borrowPair(
    _ key: TopicKey,
    from sender: SenderKey,
    on thread: ThreadContext
  ) -> ListPair<Registration> {
    channels.readRepeatedly(on: thread) { table in
      ListPair(
        table.borrowList(key, .none, on: thread),
        sender == .none ? .init(on: thread) : table.borrowList(key, sender, on: thread)
      )
    }
  }

  /// The registrations of `key` and of `.all`, for a post with no sender.
  @inline(__always)
  func borrowWithWildcards(_ key: TopicKey, on thread: ThreadContext) -> ListPair<Registration> {
    channels.readRepeatedly(on: thread) { table in
      ListPair(table.borrowList(key, .none, on: thread), table.borrowList(.all, .none, on: thread))
    }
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
