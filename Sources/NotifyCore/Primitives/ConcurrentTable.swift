// A hash table that readers search without a lock.
//
// Invariants:
// - A table has one `Writer`, which its owner keeps under a lock. So it holds `Entry`s alone.
// - A bucket is filled once and never changed, and owns a reference to its entry. So an entry is
//   alive for as long as any `Buckets` that lists it, and a loan of the buckets covers it.
// - At most half of the buckets are filled, so every search ends.
// - Nothing is removed in place. An entry that falls vacant stays, and may be used again, until a
//   rebuild leaves it out. A reader that still finds it in older buckets finds it vacant.
// - Every operation is sequentially consistent.

/// What a `ConcurrentTable` holds.
class TableEntry: @unchecked Sendable {
  // Unchecked: `isVacant` is guarded by the writer's lock.
  final let hash: Int
  fileprivate final var isVacant: Bool = true

  init(hash: Int) { self.hash = hash }
}

/// Finds entries by a hash and a test.
struct ConcurrentTable<Entry: TableEntry>: ~Copyable, Sendable {
  /// The table, borrowed for look-ups.
  struct Reader: ~Copyable {
    fileprivate let buckets: Unmanaged<Buckets>?
    /// Empty where the thread's standing loan covers the buckets.
    fileprivate let loan: Loan<Buckets>

    /// The matching entry, vacant or not, which is alive until the reader ends.
    @inline(__always)
    func find(hash: Int, where matches: (Entry) -> Bool) -> Unmanaged<Entry>? {
      buckets?._withUnsafeGuaranteedRef { $0.find(hash: hash, where: matches) } ?? nil
    }

    /// What `body` makes of that entry.
    @inline(__always)
    func withEntry<Result>(
      hash: Int,
      where matches: (Entry) -> Bool,
      _ body: (Entry) -> Result?
    ) -> Result? {
      find(hash: hash, where: matches)?._withUnsafeGuaranteedRef(body) ?? nil
    }

    @inline(__always)
    consuming func end() { loan.end() }
  }

  private let current: AtomicReference<Buckets> = .init()

  @inline(__always)
  func borrow(on thread: ThreadContext) -> Reader {
    let loan: Loan<Buckets> = current.borrow(on: thread)
    let buckets: Unmanaged<Buckets>? = loan.object
    return Reader(buckets: buckets, loan: loan)
  }

  /// The same, but a small table stays borrowed for the thread's next read. An idle thread so keeps
  /// one at most. `body` must start no other such read, unless in a `deinit` that the end of a loan runs.
  @inline(__always)
  func readRepeatedly<Result: ~Copyable>(
    on thread: ThreadContext,
    _ body: (borrowing Reader) -> Result
  ) -> Result {
    let standing: Unmanaged<Buckets>? = current.objectOnStandingLoan(on: thread)
    guard _fastPath(standing != nil) else { return body(renewAndBorrow(on: thread)) }
    let reader: Reader = .init(buckets: standing, loan: Loan(on: thread))
    let result: Result = body(reader)
    reader.end()
    return result
  }

  @inline(never)
  private func renewAndBorrow(on thread: ThreadContext) -> Reader {
    // Only now and then, or a large table, or two that take turns, would pay for it on each read.
    thread.counters.tableMisses &+= 1
    // A release may be inside a read that still counts on the standing loan.
    if thread.counters.tableMisses.isMultiple(of: 16), thread.counters.releaseDepth == 0 {
      current.renewStandingLoan(on: thread) { $0.count <= Buckets.maximumStandingCount }
    }
    return borrow(on: thread)
  }

  /// The writer's side of a table.
  struct Writer {
    private var buckets: Buckets?
    private var filledCount: Int = 0
    private var usedCount: Int = 0

    /// The entries that are in use.
    var entries: [Entry] {
      var entries: [Entry] = []
      buckets?.visitEach { (entry: Entry) in if !entry.isVacant { entries.append(entry) } }
      return entries
    }

    /// The matching entry, vacant or not.
    @inline(__always)
    func find(hash: Int, where matches: (Entry) -> Bool) -> Entry? {
      buckets?.find(hash: hash, where: matches)?.takeUnretainedValue()
    }

    /// Marks an entry that `find` returned, or a new one, as in use.
    @inline(__always)
    mutating func occupy(
      _ found: Entry?,
      in table: borrowing ConcurrentTable,
      orMake make: () -> Entry
    ) -> Entry {
      let entry: Entry = found ?? insert(make(), in: table)
      if entry.isVacant { usedCount += 1 }
      entry.isVacant = false
      checkInvariants()
      return entry
    }

    /// Marks an entry as no longer needed, and shrinks the table once most entries are.
    mutating func vacate(_ entry: Entry, in table: borrowing ConcurrentTable) {
      assert(!entry.isVacant, "An entry was vacated twice.")
      entry.isVacant = true
      usedCount -= 1
      if filledCount > 2 * usedCount + Buckets.minimumCount { rebuild(table) }
      checkInvariants()
    }

    mutating func removeAll(in table: borrowing ConcurrentTable) {
      self = Writer()
      _ = table.current.exchange(nil)
    }

    private mutating func insert(_ entry: Entry, in table: borrowing ConcurrentTable) -> Entry {
      if 2 * (filledCount + 1) > buckets?.count ?? 0 { rebuild(table) }
      buckets?.insert(entry)
      filledCount += 1
      return entry
    }

    private mutating func rebuild(_ table: borrowing ConcurrentTable) {
      let rebuilt: Buckets = .init(count: 3 * (usedCount + 1))
      buckets?.visitEach { (entry: Entry) in if !entry.isVacant { rebuilt.insert(entry) } }
      buckets = rebuilt
      filledCount = usedCount
      _ = table.current.exchange(rebuilt)
    }

    private func checkInvariants() {
      guard isDueForInvariantCheck(size: filledCount), let buckets else { return }
      var filled: Int = 0
      buckets.visitEach { (entry: Entry) in
        filled += 1
        assert(find(hash: entry.hash) { $0 === entry } != nil, "An entry is out of reach.")
      }
      assert(filled == filledCount && entries.count == usedCount, "The counts are wrong.")
      assert(2 * filled <= buckets.count, "A search might not end.")
    }
  }
}

/// Open addressing with linear probing.
///
/// Not `private`: Swift 6.3 then fails to link a `ConcurrentTable` that another file destroys.
final class Buckets {
  static var minimumCount: Int { 8 }
  /// With its entries, a table of this size takes about 150 KB at most.
  static var maximumStandingCount: Int { 1_024 }

  /// A power of two.
  let count: Int
  private let words: UnsafeMutablePointer<UInt64>

  init(count wanted: Int) {
    count = 1 << (Int.bitWidth - (max(wanted, Self.minimumCount) - 1).leadingZeroBitCount)
    words = .allocate(capacity: count)
    words.initialize(repeating: 0, count: count)
  }

  deinit {
    for index in 0..<count { Unmanaged<TableEntry>(word: self[index].load())?.release() }
    words.deallocate()
  }

  @inline(__always)
  func find<Entry: TableEntry>(hash: Int, where matches: (Entry) -> Bool) -> Unmanaged<Entry>? {
    var index: Int = hash
    while let entry = Unmanaged<Entry>(word: self[index].load()) {
      if entry._withUnsafeGuaranteedRef({ $0.hash == hash && matches($0) }) { return entry }
      index &+= 1
    }
    return nil
  }

  func insert(_ entry: TableEntry) {
    var index: Int = entry.hash
    while self[index].load() != 0 { index &+= 1 }
    self[index].store(Unmanaged.passRetained(entry).word)
  }

  func visitEach<Entry: TableEntry>(_ body: (Entry) -> Void) {
    for index in 0..<count {
      Unmanaged<Entry>(word: self[index].load())?._withUnsafeGuaranteedRef(body)
    }
  }

  private subscript(index: Int) -> AtomicWord {
    @inline(__always) get { AtomicWord(at: words + (index & (count &- 1))) }
  }
}
