// A hash table that readers search without a lock.
//
// Invariants:
// - Writers take turns, under their owner's lock.
// - A bucket is filled once and never changed, and owns a reference to its entry. So an entry is
//   alive for as long as any `Buckets` that lists it, and a loan of the buckets covers it.
// - At most half of the buckets are filled, so every search ends.
// - Nothing is removed in place. An entry that falls vacant stays, and may be used again, until a
//   rebuild leaves it out. A reader that still finds it in older buckets finds it vacant.
// - Every operation is sequentially consistent.

import Synchronization

/// What a `ConcurrentTable` holds.
class NameTableEntry: @unchecked Sendable {
  // Unchecked: `isVacant` is guarded by the writers' lock.
  final let key: TopicKey
  final let sender: SenderKey
  @exclusivity(unchecked) fileprivate final var isVacant: Bool = true

  init(key: TopicKey, sender: SenderKey) {
    self.key = key
    self.sender = sender
  }
}

/// Finds entries by topic and sender. All entries of one table are of one class.
struct ConcurrentTable: ~Copyable, Sendable {
  private let cell: AtomicReference<Buckets> = .init()

  /// Lends the buckets for look-ups. Entries found there may be used until the loan ends.
  @inline(__always)
  func borrow(on thread: CurrentThread) -> Loan<Buckets>? { cell.borrow(on: thread) }

  /// The entry, retained, vacant or not.
  func find<Entry: NameTableEntry>(_ key: TopicKey, _ sender: SenderKey) -> Entry? {
    cell.load()?.entry(key, sender)
  }

  /// The writer's side of a table.
  struct Writer {
    private var buckets: Buckets?
    private var filledCount: Int = 0
    private var usedCount: Int = 0

    func find<Entry: NameTableEntry>(_ key: TopicKey, _ sender: SenderKey) -> Entry? {
      buckets?.entry(key, sender)
    }

    /// The entry for this topic and sender, made if need be, and marked as in use.
    mutating func occupy<Entry: NameTableEntry>(
      _ key: TopicKey,
      _ sender: SenderKey,
      in table: borrowing ConcurrentTable,
      make: () -> Entry
    ) -> Entry {
      let entry: Entry = find(key, sender) ?? insert(make(), in: table)
      if entry.isVacant { usedCount += 1 }
      entry.isVacant = false
      return entry
    }

    /// Marks an entry as no longer needed, and shrinks the table once most entries are.
    mutating func vacate(_ entry: NameTableEntry, in table: borrowing ConcurrentTable) {
      entry.isVacant = true
      usedCount -= 1
      if filledCount > 2 * usedCount + Buckets.minimumCount { rebuild(table) }
    }

    mutating func removeAll(in table: borrowing ConcurrentTable) {
      self = Writer()
      _ = table.cell.exchange(nil)
    }

    private mutating func insert<Entry: NameTableEntry>(
      _ entry: Entry,
      in table: borrowing ConcurrentTable
    ) -> Entry {
      if 2 * (filledCount + 1) > buckets?.count ?? 0 { rebuild(table) }
      buckets?.insert(entry)
      filledCount += 1
      return entry
    }

    private mutating func rebuild(_ table: borrowing ConcurrentTable) {
      let rebuilt: Buckets = .make(count: 3 * (usedCount + 1))
      buckets?.visitEach { if !$0.isVacant { rebuilt.insert($0) } }
      buckets = rebuilt
      filledCount = usedCount
      _ = table.cell.exchange(rebuilt)
    }
  }

  typealias Bucket = Atomic<Unmanaged<NameTableEntry>?>

  /// Open addressing with linear probing. The header is the number of buckets, a power of two.
  final class Buckets: ManagedBuffer<Int, Bucket> {
    fileprivate static var minimumCount: Int { 8 }

    fileprivate var count: Int { withUnsafeMutablePointerToHeader { $0.pointee } }

    /// Valid for as long as `self` is.
    private var buckets: UnsafeMutablePointer<Bucket> { withUnsafeMutablePointerToElements { $0 } }

    fileprivate static func make(count wanted: Int) -> Buckets {
      let count: Int = 1 << (Int.bitWidth - (max(wanted, minimumCount) - 1).leadingZeroBitCount)
      let made: Buckets = unsafeDowncast(
        create(minimumCapacity: count) { _ in count },
        to: Buckets.self
      )
      for index in 0..<count { (made.buckets + index).initialize(to: Bucket(nil)) }
      return made
    }

    deinit {
      for index in 0..<count { buckets[index].load(ordering: .sequentiallyConsistent)?.release() }
    }

    @inline(__always)
    func find(_ key: TopicKey, _ sender: SenderKey) -> Unmanaged<NameTableEntry>? {
      var index: Int = key.hash ^ sender.hash
      while let entry = buckets[index & (count &- 1)].load(ordering: .sequentiallyConsistent) {
        if entry._withUnsafeGuaranteedRef({ $0.sender == sender && $0.key == key }) { return entry }
        index &+= 1
      }
      return nil
    }

    fileprivate func entry<Entry: NameTableEntry>(_ key: TopicKey, _ sender: SenderKey) -> Entry? {
      defer { withExtendedLifetime(self) {} }
      return find(key, sender).map { unsafeDowncast($0.takeUnretainedValue(), to: Entry.self) }
    }

    fileprivate func insert(_ entry: NameTableEntry) {
      var index: Int = entry.key.hash ^ entry.sender.hash
      while buckets[index & (count - 1)].load(ordering: .sequentiallyConsistent) != nil {
        index &+= 1
      }
      buckets[index & (count - 1)].store(.passRetained(entry), ordering: .sequentiallyConsistent)
    }

    fileprivate func visitEach(_ body: (NameTableEntry) -> Void) {
      for index in 0..<count {
        buckets[index].load(ordering: .sequentiallyConsistent).map {
          body($0.takeUnretainedValue())
        }
      }
    }
  }
}
