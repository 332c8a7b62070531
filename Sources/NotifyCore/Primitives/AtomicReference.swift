// A reference that readers borrow without a lock and without touching its reference count.
//
// The protocol, which `Tests/Model/snapshot.pml` checks:
// - A reader loads the pointer, shows it in one of its slots, and loads again to confirm it.
// - A writer swaps the pointer, then settles every loan of the old object: it retains the object
//   for the reader and empties the slot.
// - A reader that finds its slot already empty was given a reference, and releases it.
//
// Why that is safe: all four steps are sequentially consistent. If the confirming load precedes
// the swap, the slot was filled before the writer's scan, which settles it. If it follows, the
// reader starts again, never having looked behind the pointer. A reused address is harmless: what
// a reader confirms is whatever lives in its cell now, and what it was given is whatever was alive
// at that address, which it only releases.
//
// Invariants: the cell owns one reference to its object, and no loan spans an `await`.

import Synchronization

/// A reference that is read without a lock while it is being replaced.
struct AtomicReference<Object: AnyObject>: ~Copyable, @unchecked Sendable {
  // Unchecked: the pointer is atomic, and users of a cell store objects that are safe to share.
  private let pointer: Atomic<Unmanaged<Object>?> = .init(nil)

  deinit { pointer.load(ordering: .sequentiallyConsistent)?.release() }

  var isEmpty: Bool { pointer.load(ordering: .sequentiallyConsistent) == nil }

  /// Borrows the current object. The caller ends the loan, on the same thread.
  ///
  /// `afterLoad` lets a test act as a writer at the worst moment.
  @inline(__always)
  func borrow(on thread: CurrentThread, afterLoad: () -> Void = {}) -> Loan<Object>? {
    while let object = pointer.load(ordering: .sequentiallyConsistent) {
      afterLoad()
      let loan: Loan<Object> = .init(showing: object, on: thread)
      if pointer.load(ordering: .sequentiallyConsistent)?.toOpaque() == object.toOpaque() {
        return loan.isInSpareSlot ? loan.retained(on: thread) : loan
      }
      loan.withdraw(on: thread)
    }
    return nil
  }

  /// The current object, retained.
  func load() -> Object? {
    let thread: CurrentThread = .current
    guard let loan = borrow(on: thread) else { return nil }
    let object: Unmanaged<Object> = loan.object.retain()
    loan.end(on: thread)
    return object.takeRetainedValue()
  }

  /// Publishes `new` and returns what it replaces, of which no loan remains.
  @inline(__always)
  func exchange(_ new: consuming Object?) -> Object? {
    var desired: Unmanaged<Object>?
    if let new { desired = .passRetained(new) }
    return retire(pointer.exchange(desired, ordering: .sequentiallyConsistent))
  }

  /// Publishes `new` if `expected` is still current. The caller's reference rules out reuse.
  func replace(_ expected: Object, with new: Object) -> Bool {
    let desired: Unmanaged<Object> = .passRetained(new)
    let (didReplace, old): (Bool, Unmanaged<Object>?) = pointer.compareExchange(
      expected: .passUnretained(expected),
      desired: desired,
      ordering: .sequentiallyConsistent
    )
    if didReplace { _ = retire(old) } else { desired.release() }
    withExtendedLifetime(expected) {}
    return didReplace
  }

  @inline(__always)
  private func retire(_ old: Unmanaged<Object>?) -> Object? {
    guard let old else { return nil }
    ReaderRow.settleLoans(of: .fromOpaque(old.toOpaque()))
    return old.takeRetainedValue()
  }
}

/// The right to use an object until `end`.
struct Loan<Object: AnyObject> {
  let object: Unmanaged<Object>
  /// The slot's bit in `freeSlots`, or zero for the spare slot.
  private let slotBit: Int
  private let slot: UnsafeMutablePointer<HazardSlot>

  @inline(__always)
  fileprivate init(showing object: Unmanaged<Object>, on thread: CurrentThread) {
    let free: Int = thread.pointee.freeSlots
    self.object = object
    slotBit = free & (0 &- free)
    slot =
      free == 0 ? thread.pointee.spareSlot : thread.pointee.row.slots + free.trailingZeroBitCount
    thread.pointee.freeSlots = free ^ slotBit
    slot.pointee.store(object.toOpaque(), ordering: .sequentiallyConsistent)
  }

  fileprivate var isInSpareSlot: Bool { slotBit == 0 }

  /// Settles a loan in the spare slot as a writer would, so that the slot is free again before
  /// any other code runs on this thread. `end` then finds it empty, and releases.
  @inline(never)
  fileprivate func retained(on thread: CurrentThread) -> Loan {
    _ = object.retain()
    end(on: thread)
    return self
  }

  /// Ends a loan that was never confirmed.
  @inline(never)
  fileprivate func withdraw(on thread: CurrentThread) { end(on: thread) }

  /// Ends the loan, which may free the object and so run any `deinit`.
  @inline(__always)
  func end(on thread: CurrentThread) {
    let wasSettled: Bool = slot.pointee.exchange(nil, ordering: .sequentiallyConsistent) == nil
    thread.pointee.freeSlots |= slotBit
    // As `AnyObject`: under an unconfirmed loan, the address may hold an object of any class.
    if wasSettled { Unmanaged<AnyObject>.fromOpaque(object.toOpaque()).release() }
  }
}
