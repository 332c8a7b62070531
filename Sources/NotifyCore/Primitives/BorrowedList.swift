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

  /// Searches for as long as the elements are `leading`, without stepping past them.
  @inline(__always)
  func contains(where matches: (Element) -> Bool, amongFirst leading: (Element) -> Bool) -> Bool {
    var cursor: NodeCursor = cursor
    while let element: Unmanaged<Element> = cursor.next(), element._withUnsafeGuaranteedRef(leading)
    {
      if element._withUnsafeGuaranteedRef(matches) { return true }
    }
    return false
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

/// Two borrowed lists, walked as one in the elements' order.
struct ListPair<Element: ListElement>: ~Copyable {
  var first: BorrowedList<Element>
  var second: BorrowedList<Element>

  @inline(__always)
  init(_ first: consuming BorrowedList<Element>, _ second: consuming BorrowedList<Element>) {
    self.first = first
    self.second = second
  }

  @inline(__always)
  mutating func visitEach(_ body: (Element) -> Void) {
    while let (element, isOfFirst) = peek() {
      advance(isOfFirst)
      element._withUnsafeGuaranteedRef(body)
    }
  }

  /// The same, for four lists.
  @inline(__always)
  mutating func visitEach(mergedWith other: inout ListPair, _ body: (Element) -> Void) {
    while let (element, isOfFirst) = other.peek() {
      if let own = peek(), Self.precedes(own.element, element) {
        advance(own.isOfFirst)
        own.element._withUnsafeGuaranteedRef(body)
      } else {
        other.advance(isOfFirst)
        element._withUnsafeGuaranteedRef(body)
      }
    }
    visitEach(body)
  }

  @inline(__always)
  consuming func end() {
    first.end()
    second.end()
  }

  @inline(__always)
  private mutating func peek() -> (element: Unmanaged<Element>, isOfFirst: Bool)? {
    let own: Unmanaged<Element>? = first.cursor.peek()
    guard let other: Unmanaged<Element> = second.cursor.peek() else {
      return own.map { ($0, true) }
    }
    guard let own, Self.precedes(own, other) else { return (other, false) }
    return (own, true)
  }

  @inline(__always)
  private mutating func advance(_ isOfFirst: Bool) {
    if isOfFirst { first.cursor.advance() } else { second.cursor.advance() }
  }

  @inline(__always)
  private static func precedes(_ left: Unmanaged<Element>, _ right: Unmanaged<Element>) -> Bool {
    left._withUnsafeGuaranteedRef { left in right._withUnsafeGuaranteedRef { left.precedes($0) } }
  }
}
