// A queue that any thread adds to without a lock, and that is emptied in one step: a Treiber stack
// that is only ever taken whole.
//
// Invariants:
// - `head` is `idle`, `busy` (with nothing waiting), or the newest link (and busy). Each link
//   points to the one before it, and belongs to the inbox until a consumer takes the whole chain.
// - A producer never looks behind `head`, so a reused address is harmless.
// - Each element passes from one thread to one other, and every operation is sequentially
//   consistent.

/// A first-in, first-out queue that also knows whether a consumer is at work.
struct Inbox<Element>: ~Copyable, Sendable {
  private struct Link {
    let element: Element
    var previous: UInt64
  }

  // No link has either of these addresses.
  private static var idle: UInt64 { 0 }
  private static var busy: UInt64 { 1 }

  private let head: AtomicWord

  init(isBusy: Bool = false) { head = .allocate(isBusy ? Self.busy : Self.idle) }

  deinit {
    _ = takeAll()
    head.deallocate()
  }

  var isBusy: Bool { head.load() != Self.idle }

  var isEmpty: Bool {
    @inline(__always) get { head.load() <= Self.busy }
  }

  /// Adds `element`, and returns whether the inbox was idle: the caller then starts a consumer.
  func push(_ element: consuming Element) -> Bool { !link(element, evenIfIdle: true) }

  /// Adds `element` only if a consumer is at work, and returns whether it did.
  func pushIfBusy(_ element: consuming Element) -> Bool { link(element, evenIfIdle: false) }

  /// Takes what is waiting, newest first. A busy inbox stays busy.
  func takeAll() -> [Element] {
    var elements: [Element] = []
    takeAll { elements.append($0) }
    return elements
  }

  @inline(__always)
  func takeAll(_ take: (consuming Element) -> Void) {
    guard !isEmpty else { return }
    var next: UInt64 = head.exchange(Self.busy)
    assert(next != Self.idle, "An inbox became idle with elements in it.")
    while next > Self.busy, let link = UnsafeMutablePointer<Link>(word: next) {
      next = link.pointee.previous
      take(link.move().element)
      link.deallocate()
    }
  }

  /// What is waiting, newest first. Nobody may take from the inbox meanwhile.
  func peekAll() -> [Element] {
    var (elements, next): ([Element], UInt64) = ([], head.load())
    while next > Self.busy, let link = UnsafeMutablePointer<Link>(word: next) {
      elements.append(link.pointee.element)
      next = link.pointee.previous
    }
    return elements
  }

  /// Begins a consumer's turn, and returns whether the inbox was idle.
  func becomeBusy() -> Bool { head.replace(Self.idle, with: Self.busy) }

  /// Ends the consumer's turn, unless something is waiting.
  func becomeIdleIfEmpty() -> Bool { head.replace(Self.busy, with: Self.idle) || !isBusy }

  /// Returns whether the inbox was busy.
  private func link(_ element: consuming Element, evenIfIdle: Bool) -> Bool {
    let link: UnsafeMutablePointer<Link> = .allocate(capacity: 1)
    link.initialize(to: Link(element: element, previous: Self.idle))
    while true {
      let previous: UInt64 = head.load()
      guard previous != Self.idle || evenIfIdle else { break }
      link.pointee.previous = previous
      if head.replace(previous, with: link.word) { return previous != Self.idle }
    }
    link.deinitialize(count: 1).deallocate()
    return false
  }
}
