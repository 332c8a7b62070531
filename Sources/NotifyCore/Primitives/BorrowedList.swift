// The reader's side of a `VersionedList`.
//
// Invariants: a cursor lives beside the loan of its snapshot, and neither leaves this file. So the
// elements that it yields are alive without being retained, and are `Element`s.

/// One borrowed snapshot, and a position in it.
struct BorrowedList<Element: ListElement>: ~Copyable {
  private let loan: Loan<Snapshot>
  fileprivate var cursor: NodeCursor = .empty

  /// An empty list.
  @inline(__always)
  init(on thread: ThreadContext) { loan = Loan(on: thread) }

  /// True only if no element remains.
  var isAtEnd: Bool {
    @inline(__always) get { cursor.node == nil }
  }

  /// The list of the table's matching entry, as it is now.
  @inline(__always)
  init<List: VersionedList<Element>>(
    in table: borrowing ConcurrentTable<List>.Reader,
    hash: Int,
    on thread: ThreadContext,
    where matches: (List) -> Bool
  ) {
    guard let list = table.find(hash: hash, where: matches) else {
      self.init(on: thread)
      return
    }
    let published: AtomicWord = list._withUnsafeGuaranteedRef { $0.published.word }
    self.init(AtomicReference.borrow(from: published, on: thread))
  }

  /// Steps past elements for as long as `body` returns true. Returns whether it reached the end.
  @inline(__always)
  mutating func advance(while body: (Element) throws -> Bool) rethrows -> Bool {
    while let element: Unmanaged<Element> = cursor.peek() {
      guard try element._withUnsafeGuaranteedRef(body) else { return false }
      cursor.advance()
    }
    return true
  }

  /// The remaining elements, retained.
  func collect() -> [Element] { cursor.collect() }

  /// Returns the snapshot, which may free removed elements and so run any `deinit`.
  @inline(__always)
  consuming func end() { loan.end() }

  @inline(__always)
  private init(_ loan: consuming Loan<Snapshot>) {
    cursor = loan.object?._withUnsafeGuaranteedRef { $0.start } ?? .empty
    self.loan = loan
  }
}

/// Up to four borrowed lists, walked as one in the elements' order.
struct MergedCursor<Element: ListElement>: ~Copyable {
  private var first: BorrowedList<Element>
  private var second: BorrowedList<Element>
  private var third: BorrowedList<Element>
  private var fourth: BorrowedList<Element>

  @inline(__always)
  init(
    _ first: consuming BorrowedList<Element>,
    _ second: consuming BorrowedList<Element>,
    _ third: consuming BorrowedList<Element>,
    _ fourth: consuming BorrowedList<Element>
  ) {
    self.first = first
    self.second = second
    self.third = third
    self.fourth = fourth
  }

  @inline(__always)
  init(_ only: consuming BorrowedList<Element>, on thread: ThreadContext) {
    self.init(only, .init(on: thread), .init(on: thread), .init(on: thread))
  }

  @inline(__always)
  mutating func visitEach(_ body: (Element) -> Void) {
    while let element = next() { element._withUnsafeGuaranteedRef(body) }
  }

  @inline(__always)
  consuming func end() {
    first.end()
    second.end()
    third.end()
    fourth.end()
  }

  @inline(__always)
  private mutating func next() -> Unmanaged<Element>? {
    guard third.isAtEnd, fourth.isAtEnd else { return takeEarliest() }
    return second.isAtEnd
      ? first.cursor.next() : first.isAtEnd ? second.cursor.next() : takeEarliest()
  }

  private mutating func takeEarliest() -> Unmanaged<Element>? {
    var earliest: Unmanaged<Element>?
    func leads(_ cursor: inout NodeCursor) -> Bool {
      guard let candidate: Unmanaged<Element> = cursor.peek() else { return false }
      let isEarlier: Bool =
        earliest?._withUnsafeGuaranteedRef { leader in
          candidate._withUnsafeGuaranteedRef { $0.precedes(leader) }
        } ?? true
      if isEarlier { earliest = candidate }
      return isEarlier
    }
    // Each candidate is compared with the best so far, so the last that led is the earliest.
    switch (
      leads(&first.cursor), leads(&second.cursor), leads(&third.cursor), leads(&fourth.cursor)
    )
    {
    case (_, _, _, true): fourth.cursor.advance()
    case (_, _, true, _): third.cursor.advance()
    case (_, true, _, _): second.cursor.advance()
    case (true, _, _, _): first.cursor.advance()
    default: break
    }
    return earliest
  }
}
