// The slots in which readers show what they have borrowed.
//
// Invariants:
// - Pages are only ever added, and never freed, so a writer may walk them at any time. Their
//   number follows the most threads that were alive at once, at 64 bytes a thread.
// - A row belongs to one thread from `claim` to `resign`, and is empty at both.
// - Only that thread fills a slot. Anyone may empty one: the reader to return its loan, a writer
//   to settle it. Both use a read-modify-write, so exactly one of them finds the pointer.
// - All of it is sequentially consistent: a row is claimed before its slot is filled, so a writer
//   that must see the slot also sees the page and the claim.

import Synchronization

/// Empty, or the address of the object that a reader is using without having retained it.
typealias HazardSlot = Atomic<UnsafeRawPointer?>

/// One thread's slots.
struct ReaderRow {
  static var slotCount: Int { 8 }

  let slots: UnsafeMutablePointer<HazardSlot>
  private let page: ReaderPage.Pointer
  private let index: Int

  /// Takes a row that no thread is using.
  static func claim() -> ReaderRow {
    var page: ReaderPage.Pointer = ReaderPage.first
    while true {
      let claimed: UInt64 = page.pointee.claimedRows.load(ordering: .sequentiallyConsistent)
      guard claimed != .max else {
        page = page.pointee.nextOrNew()
        continue
      }
      let index: Int = (~claimed).trailingZeroBitCount
      let (didClaim, _): (Bool, UInt64) = page.pointee.claimedRows.compareExchange(
        expected: claimed,
        desired: claimed | 1 << index,
        ordering: .sequentiallyConsistent
      )
      if didClaim { return ReaderRow(slots: page.pointee.row(index), page: page, index: index) }
    }
  }

  /// Gives the row up for a later thread.
  func resign() {
    page.pointee.claimedRows.bitwiseAnd(~(1 << index), ordering: .sequentiallyConsistent)
  }

  /// Turns every loan of `object` into a reference that the borrower releases.
  ///
  /// The caller holds a reference to `object`, and has taken it out of its cell.
  static func settleLoans(of object: Unmanaged<AnyObject>) {
    let address: UnsafeRawPointer = .init(object.toOpaque())
    var next: ReaderPage.Pointer? = ReaderPage.first
    while let page = next {
      var claimed: UInt64 = page.pointee.claimedRows.load(ordering: .sequentiallyConsistent)
      while claimed != 0 {
        let row: UnsafeMutablePointer<HazardSlot> = page.pointee.row(claimed.trailingZeroBitCount)
        claimed &= claimed - 1
        for slot in 0..<slotCount where row[slot].load(ordering: .sequentiallyConsistent) == address
        {
          // Retain first: the reader may release as soon as the slot is empty.
          _ = object.retain()
          let (didSettle, _): (Bool, UnsafeRawPointer?) = row[slot].compareExchange(
            expected: address,
            desired: nil,
            ordering: .sequentiallyConsistent
          )
          if !didSettle { object.release() }
        }
      }
      next = page.pointee.next
    }
  }
}

/// The rows of 64 threads.
private struct ReaderPage: ~Copyable {
  typealias Pointer = UnsafeMutablePointer<ReaderPage>

  // Safe: the pointer is fixed, and all that changes behind it is atomic.
  nonisolated(unsafe) static let first: Pointer = allocate()
  private static var rowCount: Int { UInt64.bitWidth }

  let claimedRows: Atomic<UInt64> = .init(0)
  private let following: Atomic<Pointer?> = .init(nil)
  private let slots: UnsafeMutablePointer<HazardSlot>

  var next: Pointer? { following.load(ordering: .sequentiallyConsistent) }

  func nextOrNew() -> Pointer {
    if let next { return next }
    let page: Pointer = Self.allocate()
    let (_, winner): (Bool, Pointer?) = following.compareExchange(
      expected: nil,
      desired: page,
      ordering: .sequentiallyConsistent
    )
    guard let winner else { return page }
    page.pointee.slots.deallocate()
    page.deallocate()
    return winner
  }

  /// Even rows go out before odd ones, so that the first 32 threads share no 128-byte line.
  func row(_ index: Int) -> UnsafeMutablePointer<HazardSlot> {
    let half: Int = Self.rowCount / 2
    return slots + (index % half * 2 + index / half) * ReaderRow.slotCount
  }

  private static func allocate() -> Pointer {
    let count: Int = rowCount * ReaderRow.slotCount
    let slots: UnsafeMutablePointer<HazardSlot> =
      UnsafeMutableRawPointer
      .allocate(byteCount: count * MemoryLayout<HazardSlot>.stride, alignment: 128)
      .bindMemory(to: HazardSlot.self, capacity: count)
    for slot in 0..<count { (slots + slot).initialize(to: HazardSlot(nil)) }
    let page: Pointer = .allocate(capacity: 1)
    page.initialize(to: ReaderPage(slots: slots))
    return page
  }
}
