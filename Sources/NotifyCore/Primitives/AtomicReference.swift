// A reference that readers borrow without a lock and without touching its reference count: hazard
// pointers, with the twist that a writer never waits or defers, but retains for the reader.
//
// The protocol, which `Tests/Model/snapshot.pml` checks:
// - A reader loads the pointer, publishes it in one of its slots, and loads again to confirm it.
// - A writer swaps the pointer, then settles every loan of the old object: it retains the object
//   for the reader and empties the slot.
// - A reader that finds its slot already empty was given a reference, and releases it.
//
// Why that is safe: all four steps are sequentially consistent. If the confirming load precedes
// the swap, the slot was filled before the writer's scan, which settles it. If it follows, the
// reader starts again, never having looked behind the pointer. A reused address is harmless: what
// a reader confirms is whatever the reference holds now, and what it was given is whatever was
// alive at that address, which it only releases.
//
// Invariants: the word owns one reference to its object, and only a standing loan spans an
// `await`. What is borrowed that way runs no user code when it is freed.

/// A reference that is read without a lock while it is being replaced.
///
/// Its users store objects that are safe to share.
struct AtomicReference<Object: AnyObject>: ~Copyable, Sendable {
  let word: AtomicWord = .allocate(0)

  deinit {
    Unmanaged<AnyObject>(word: word.load())?.release()
    word.deallocate()
  }

  var isEmpty: Bool { word.load() == 0 }

  /// Borrows the current object, if there is one.
  ///
  /// `afterLoad` lets a test act as a writer at the worst moment.
  @inline(__always)
  func borrow(on thread: ThreadContext, afterLoad: () -> Void = {}) -> Loan<Object> {
    Self.borrow(from: word, on: thread, afterLoad: afterLoad)
  }

  /// For a caller that can't borrow the reference itself, and keeps it alive.
  @inline(__always)
  static func borrow(
    from word: AtomicWord,
    on thread: ThreadContext,
    afterLoad: () -> Void = {}
  ) -> Loan<Object> {
    while true {
      let address: UInt64 = word.load()
      guard address != 0 else { return Loan(on: thread) }
      afterLoad()
      let hazard: HazardPointer = .init(to: address, on: thread)
      if word.load() == address { return Loan(confirmed: hazard) }
      hazard.withdraw()
    }
  }

  /// The current object under the thread's standing loan, which then lasts until the thread next
  /// asks for another, or exits. So a thread that reads one unchanged reference writes nothing.
  ///
  /// Nil if the loan is of something else. The object is alive until `renewStandingLoan`.
  @inline(__always)
  func objectOnStandingLoan(on thread: ThreadContext) -> Unmanaged<Object>? {
    // Whether or not a writer has settled the loan, its object is alive, so no other has its address.
    let address: UInt64 = word.load()
    return address == thread.standingLoan ? Unmanaged(word: address) : nil
  }

  /// Moves the thread's standing loan to the current object, unless a writer gets in between.
  @inline(never)
  func renewStandingLoan(on thread: ThreadContext, if isWorthKeeping: (Object) -> Bool) {
    thread.endStandingLoan()
    let address: UInt64 = word.load()
    guard let object = Unmanaged<Object>(word: address) else { return }
    thread.hazards[HazardRecord.standingSlot].store(address)
    thread.standingLoan = address
    if word.load() != address || !object._withUnsafeGuaranteedRef(isWorthKeeping) {
      thread.endStandingLoan()
    }
  }

  /// The current object, retained, unless it fails a test.
  @inline(__always)
  func load(on thread: ThreadContext, if isWanted: (Object) -> Bool) -> Object? {
    let loan: Loan<Object> = borrow(on: thread)
    let wanted: Unmanaged<Object>? =
      loan.object?._withUnsafeGuaranteedRef(isWanted) == true ? loan.object?.retain() : nil
    loan.end()
    return wanted?.takeRetainedValue()
  }

  func load() -> Object? { load(on: .current) { _ in true } }

  /// Publishes `new` and returns what it replaces, of which no loan remains.
  @inline(__always)
  func exchange(_ new: consuming Object?) -> Object? {
    retire(word.exchange(passOwnership(of: new)?.word ?? 0))
  }

  /// Publishes `new` if `expected` is still current. The caller's reference rules out reuse.
  func replace(_ expected: Object?, with new: Object) -> Bool {
    let old: UInt64 = expected.map { Unmanaged.passUnretained($0).word } ?? 0
    let desired: Unmanaged<Object> = .passRetained(new)
    let didReplace: Bool = word.replace(old, with: desired.word)
    if didReplace { _ = retire(old) } else { desired.release() }
    _fixLifetime(expected)
    return didReplace
  }

  /// Publishes what `change` makes of the current object, and returns the old one. Nil if there is none, or
  /// `change` gives none. It is asked again if a writer gets in between. The loan rules out reuse.
  @inline(__always)
  func update(on thread: ThreadContext, _ change: (Object) -> Object?) -> Object? {
    while true {
      let loan: Loan<Object> = borrow(on: thread)
      guard let old = loan.object,
        let new = old._withUnsafeGuaranteedRef({ change($0).map(Unmanaged.passRetained) })
      else { return nil }
      let didReplace: Bool = word.replace(old.word, with: new.word)
      loan.end()
      if didReplace { return retire(old.word) }
      new.release()
    }
  }

  @inline(__always)
  private func retire(_ address: UInt64) -> Object? {
    guard let old = Unmanaged<Object>(word: address) else { return nil }
    HazardRecord.settleLoans(of: .fromOpaque(old.toOpaque()))
    return old.takeRetainedValue()
  }
}

/// The right to use an object, or nothing. It ends once: at `end`, or else when it is destroyed.
struct Loan<Object: AnyObject>: ~Copyable {
  private let hazard: HazardPointer

  /// A loan of nothing.
  @inline(__always)
  init(on thread: ThreadContext) { hazard = HazardPointer(emptyOn: thread) }

  @inline(__always)
  fileprivate init(confirmed hazard: consuming HazardPointer) {
    if hazard.isInSpareSlot { hazard.retainAndFreeSlot() }
    self.hazard = hazard
  }

  /// Alive until the loan ends.
  var object: Unmanaged<Object>? {
    @inline(__always) get { Unmanaged(word: hazard.address) }
  }

  /// Ends the loan, which may free the object and so run any `deinit`.
  @inline(__always)
  consuming func end() { hazard.end() }
}

/// An address that is published in one of the thread's slots.
///
/// Not `private`, for the same reason as `Buckets`.
struct HazardPointer: ~Copyable {
  /// Zero if there is none.
  let address: UInt64
  /// The slot's bit in `freeSlots`, or zero for the spare slot.
  private let slotBit: Int
  private let thread: ThreadContext

  @inline(__always)
  init(emptyOn thread: ThreadContext) { (address, slotBit, self.thread) = (0, 0, thread) }

  @inline(__always)
  init(to address: UInt64, on thread: ThreadContext) {
    let free: Int = thread.freeSlots
    self.address = address
    self.thread = thread
    slotBit = free & (0 &- free)
    thread.freeSlots = free ^ slotBit
    slot.store(address)
  }

  deinit { clear() }

  var isInSpareSlot: Bool { slotBit == 0 }

  private var slot: AtomicWord {
    @inline(__always) get {
      thread.hazards[(slotBit | 1 &<< HazardRecord.spareSlot).trailingZeroBitCount]
    }
  }

  /// The same as destroying it, but inlined.
  @inline(__always)
  consuming func end() {
    clear()
    discard self
  }

  /// Ends one that was never confirmed.
  @inline(never)
  consuming func withdraw() { end() }

  /// Settles a loan in the spare slot as a writer would, so that the slot is free again before any
  /// other code runs on this thread. Its end then finds the slot empty, and releases.
  @inline(never)
  func retainAndFreeSlot() {
    _ = Unmanaged<AnyObject>(word: address)?.retain()
    clear()
  }

  @inline(__always)
  private func clear() {
    // As `AnyObject`: before it is confirmed, the address may hold an object of any class.
    guard let object = Unmanaged<AnyObject>(word: address) else { return }
    let wasSettled: Bool = slot.exchange(0) == 0
    thread.freeSlots |= slotBit
    if wasSettled { SettledLoan.end(of: object, on: thread) }
  }
}
