// The snapshots that one post goes to.
//
// Invariants:
// - Channels are used only while the table's buckets are borrowed; that loan ends before any
//   handler runs, so a slow handler pins its own snapshots and nothing else.
// - All snapshots are borrowed before any handler runs, and stay so until `end`, which is called
//   once, on the same thread. Observations that a cursor yields are alive until then.

/// One borrowed snapshot, and a position in it.
struct Reading {
  private let loan: Loan<Snapshot>?
  var cursor: SeatCursor

  static var empty: Reading { Reading(nil) }

  @inline(__always)
  private init(_ loan: Loan<Snapshot>?) {
    self.loan = loan
    cursor = loan?.object._withUnsafeGuaranteedRef { $0.start } ?? .empty
  }

  @inline(__always)
  init(
    _ key: TopicKey,
    _ sender: SenderKey,
    in table: Loan<ConcurrentTable.Buckets>,
    on thread: CurrentThread
  ) {
    let channel: Unmanaged<NameTableEntry>? = table.object._withUnsafeGuaranteedRef {
      $0.find(key, sender)
    }
    // A registry's table holds channels only.
    self.init(
      channel?._withUnsafeGuaranteedRef {
        unsafeDowncast($0, to: Channel.self).snapshot.borrow(on: thread)
      }
    )
  }

  /// The observers of `key` that have no sender filter.
  @inline(__always)
  init(_ key: TopicKey, in names: borrowing ConcurrentTable, on thread: CurrentThread) {
    guard let table = names.borrow(on: thread) else {
      self = .empty
      return
    }
    self.init(key, .none, in: table, on: thread)
    table.end(on: thread)
  }

  @inline(__always)
  func end(on thread: CurrentThread) { loan?.end(on: thread) }
}

/// The observers of a name and of `.all`, each with and without a sender filter, as one list.
struct Audience: ~Copyable {
  var named: Reading = .empty
  private var namedFromSender: Reading = .empty
  private var wildcard: Reading = .empty
  private var wildcardFromSender: Reading = .empty

  mutating func borrow(
    _ key: TopicKey,
    _ sender: SenderKey,
    includesWildcards: Bool,
    in names: borrowing ConcurrentTable,
    on thread: CurrentThread
  ) {
    guard let table = names.borrow(on: thread) else { return }
    named = Reading(key, .none, in: table, on: thread)
    if sender != .none { namedFromSender = Reading(key, sender, in: table, on: thread) }
    if includesWildcards {
      wildcard = Reading(.all, .none, in: table, on: thread)
      if sender != .none { wildcardFromSender = Reading(.all, sender, in: table, on: thread) }
    }
    table.end(on: thread)
  }

  /// Whether `named` is all there is.
  var isNamedOnly: Bool {
    namedFromSender.cursor.seat == nil && wildcard.cursor.seat == nil
      && wildcardFromSender.cursor.seat == nil
  }

  /// Takes the observation whose turn it is.
  @inline(__always)
  mutating func next() -> Unmanaged<Registration>? {
    isNamedOnly ? named.cursor.next() : takeFirst()
  }

  func end(on thread: CurrentThread) {
    named.end(on: thread)
    namedFromSender.end(on: thread)
    wildcard.end(on: thread)
    wildcardFromSender.end(on: thread)
  }

  private mutating func takeFirst() -> Unmanaged<Registration>? {
    var first: Unmanaged<Registration>?
    func leads(_ cursor: inout SeatCursor) -> Bool {
      guard let candidate = cursor.peek() else { return false }
      let isEarlier: Bool =
        first?._withUnsafeGuaranteedRef { leader in
          candidate._withUnsafeGuaranteedRef { $0.isCalled(before: leader) }
        } ?? true
      if isEarlier { first = candidate }
      return isEarlier
    }
    // Each candidate is compared with the best so far, so the last that led is the first.
    let led: (Bool, Bool, Bool, Bool) = (
      leads(&named.cursor), leads(&namedFromSender.cursor), leads(&wildcard.cursor),
      leads(&wildcardFromSender.cursor)
    )
    switch led {
    case (_, _, _, true): wildcardFromSender.cursor.advance()
    case (_, _, true, _): wildcard.cursor.advance()
    case (_, true, _, _): namedFromSender.cursor.advance()
    case (true, _, _, _): named.cursor.advance()
    default: break
    }
    return first
  }
}
