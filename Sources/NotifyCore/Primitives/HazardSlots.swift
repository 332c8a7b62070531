// The slots in which threads publish their hazard pointers: the addresses of the objects that they
// are using without having retained them.
//
// Invariants:
// - Pages are only ever added, and never freed, so a writer may walk them at any time. Their
//   number follows the most threads that were alive at once, at 128 bytes a thread.
// - A record belongs to one thread from `claim` to `resign`, and is empty at both.
// - Only that thread fills a slot. Anyone may empty one: the reader to return its loan, a writer
//   to settle it. Both use a read-modify-write, so exactly one of them finds the pointer.
// - All of it is sequentially consistent: a record is claimed before its slot is filled, so a
//   writer that must see the slot also sees the page and the claim.

/// One thread's hazard slots. Each is zero, or a hazard pointer.
struct HazardRecord {
  /// Seven for loans, the spare, and the standing loan's.
  static var slotCount: Int { 9 }
  static var spareSlot: Int { 7 }
  static var standingSlot: Int { 8 }

  private let slots: UnsafeMutablePointer<UInt64>
  private let page: HazardPage
  private let index: Int

  private init(_ index: Int, in page: HazardPage) {
    slots = page.slots(ofRecord: index)
    self.page = page
    self.index = index
  }

  subscript(slot: Int) -> AtomicWord {
    @inline(__always) get { AtomicWord(at: slots + slot) }
  }

  /// Takes a record that no thread is using.
  static func claim() -> HazardRecord {
    var page: HazardPage = .first
    while true {
      let claimed: UInt64 = page.claimedRecords.load()
      let index: Int = (~claimed).trailingZeroBitCount
      if claimed == .max {
        page = page.nextOrNew()
      } else if page.claimedRecords.replace(claimed, with: claimed | 1 << index) {
        return HazardRecord(index, in: page)
      }
    }
  }

  /// Gives the record up for a later thread.
  func resign() {
    assert((0..<Self.slotCount).allSatisfy { self[$0].load() == 0 }, "A loan outlived its thread.")
    _ = page.claimedRecords.add(0 &- 1 << index)
  }

  /// Turns every loan of `object` into a reference that the borrower releases.
  ///
  /// The caller holds a reference to `object`, and has taken it out of its `AtomicReference`.
  static func settleLoans(of object: Unmanaged<AnyObject>) {
    let word: UInt64 = object.word
    var next: HazardPage? = .first
    while let page = next {
      var claimed: UInt64 = page.claimedRecords.load()
      while claimed != 0 {
        let record: HazardRecord = .init(claimed.trailingZeroBitCount, in: page)
        claimed &= claimed - 1
        for slot in 0..<slotCount where record[slot].load() == word {
          settle(record[slot], of: object)
        }
      }
      next = page.next
    }
  }

  /// Out of line, so that the search for it is short enough to be unrolled.
  @inline(never)
  private static func settle(_ slot: AtomicWord, of object: Unmanaged<AnyObject>) {
    // Retain first: the reader may release as soon as the slot is empty.
    _ = object.retain()
    if !slot.replace(object.word, with: 0) { object.release() }
  }
}

/// How a reader gives up the reference that a writer took for it.
///
/// The reference count and a fence are what order its reads before the object's next use. ThreadSanitizer sees
/// neither, so both sides also pass through a word that it does see.
enum SettledLoan {
  private static let endCount: AtomicWord = .allocate(0)

  /// It may run any `deinit`, and so counts as a release of captures.
  @inline(never)
  static func end(of object: Unmanaged<AnyObject>, on thread: ThreadContext) {
    _ = endCount.add(1)
    var reference: AnyObject? = object.takeRetainedValue()
    Captures.release(&reference, on: thread)
  }

  /// Call it on finding that an object's readers have all released it.
  static func orderAfterEnds() {
    AtomicWord.acquiringFence()
    _ = endCount.load()
  }
}

/// The records of 64 threads, behind a header. Each has a cache line to itself.
private struct HazardPage: @unchecked Sendable {
  static let first: HazardPage = allocate()
  private static var recordCount: Int { UInt64.bitWidth }
  private static var wordsPerLine: Int { cacheLineSize / 8 }

  private let words: UnsafeMutablePointer<UInt64>

  /// One bit for each record.
  var claimedRecords: AtomicWord { AtomicWord(at: words) }

  private var link: AtomicWord { AtomicWord(at: words + 1) }

  var next: HazardPage? { UnsafeMutablePointer(word: link.load()).map(HazardPage.init) }

  func nextOrNew() -> HazardPage {
    while true {
      if let next { return next }
      let page: HazardPage = .allocate()
      if !link.replace(0, with: page.words.word) { page.words.deallocate() }
    }
  }

  func slots(ofRecord index: Int) -> UnsafeMutablePointer<UInt64> {
    words + (1 &+ index) &* Self.wordsPerLine
  }

  private static func allocate() -> HazardPage {
    let count: Int = (1 + recordCount) * wordsPerLine
    return HazardPage(
      words: UnsafeMutableRawPointer.allocate(byteCount: count * 8, alignment: cacheLineSize)
        .initializeMemory(as: UInt64.self, repeating: 0, count: count)
    )
  }
}

/// The largest among the supported processors.
var cacheLineSize: Int { 128 }
