// A queue that any thread adds to without a lock, and that is emptied in one step: a Treiber stack
// that is only ever taken whole. Its elements are its links.
//
// Invariants:
// - `head` is `idle`, `busy` (with nothing waiting), or the newest link (and busy). Each link
//   points to the one before it, and the inbox owns a reference to it until a consumer takes the whole chain.
// - A link is in one inbox or chain at a time.
// - A producer never looks behind `head`, so a reused address is harmless.
// - Each element passes from one thread to one other, and every operation is sequentially
//   consistent.
// - A `Link` has two words, so the third word of an inbox is `storage`.

/// What can wait in an `Inbox` without an allocation. Any other value waits in a `Box`.
class Link: FlaggedObject, @unchecked Sendable {
  // Unchecked: `next` belongs to whoever has the link.
  @exclusivity(unchecked) fileprivate final var next: UInt64 = 0
}

/// A first-in, first-out queue that also knows whether a consumer is at work.
///
/// It is a base class, to save its user an allocation. Unchecked: as `FlaggedObject`.
class Inbox<Element: Link>: Link, @unchecked Sendable {
  // No link has either of these addresses.
  private static var idle: UInt64 { 0 }
  private static var busy: UInt64 { 1 }

  /// Reached through `withHead` alone.
  private final var storage: UInt64

  init(isBusy: Bool = false) { storage = isBusy ? Self.busy : Self.idle }

  deinit { _ = takeAll() }

  final var isBusy: Bool { withHead { $0.load() } != Self.idle }

  final var isEmpty: Bool {
    @inline(__always) get { withHead { $0.load() } <= Self.busy }
  }

  /// Adds `element`, and returns whether the inbox was idle: the caller then starts a consumer.
  @inline(__always)
  final func push(_ element: consuming Element) -> Bool { !link(element, evenIfIdle: true) }

  /// Adds `element` only if a consumer is at work, and returns whether it did.
  final func pushIfBusy(_ element: consuming Element) -> Bool { link(element, evenIfIdle: false) }

  /// Takes what is waiting. A busy inbox stays busy.
  @inline(__always)
  final func takeAll() -> Chain<Element> {
    guard !isEmpty else { return Chain() }
    var (next, oldest): (UInt64, UInt64) = (withHead { $0.exchange(Self.busy) }, 0)
    assert(next != Self.idle, "An inbox became idle with elements in it.")
    while next > Self.busy, let link = Unmanaged<Link>(word: next) {
      link._withUnsafeGuaranteedRef { (next, $0.next) = ($0.next, oldest) }
      oldest = link.word
    }
    return Chain(first: oldest)
  }

  /// What is waiting, oldest first. Nobody may take from the inbox meanwhile.
  final func peekAll() -> [Element] { withHead { collect(from: $0.load()).reversed() } }

  /// Begins a consumer's turn, and returns whether the inbox was idle.
  final func becomeBusy() -> Bool { withHead { $0.replace(Self.idle, with: Self.busy) } }

  /// Ends the consumer's turn, unless something is waiting.
  final func becomeIdleIfEmpty() -> Bool {
    withHead { $0.replace(Self.busy, with: Self.idle) } || !isBusy
  }

  /// Returns whether the inbox was busy.
  @inline(__always)
  private final func link(_ element: consuming Element, evenIfIdle: Bool) -> Bool {
    let link: Unmanaged<Element> = passOwnership(of: element).unsafelyUnwrapped
    while true {
      let previous: UInt64 = withHead { $0.load() }
      guard previous != Self.idle || evenIfIdle else { break }
      link._withUnsafeGuaranteedRef { $0.next = previous }
      if withHead({ $0.replace(previous, with: link.word) }) { return previous != Self.idle }
    }
    link.release()
    return false
  }

  @inline(__always)
  private final func withHead<Result>(_ body: (AtomicWord) -> Result) -> Result {
    defer { _fixLifetime(self) }
    return body(AtomicWord(at: word.address + 2))
  }
}

/// What has been taken from an `Inbox`, oldest first.
struct Chain<Element: Link>: ~Copyable {
  private var first: UInt64 = 0

  @inline(__always)
  init() {}

  @inline(__always)
  fileprivate init(first: UInt64) { self.first = first }

  deinit {
    var next: UInt64 = first
    while let link = Unmanaged<Link>(word: next) { next = link.takeRetainedValue().next }
  }

  var elements: [Element] { collect(from: first) }

  var count: Int {
    var (count, next): (Int, UInt64) = (0, first)
    while let link = Unmanaged<Link>(word: next) {
      (count, next) = (count + 1, link._withUnsafeGuaranteedRef { $0.next })
    }
    return count
  }

  var isEmpty: Bool { first == 0 }

  @inline(__always)
  mutating func popFirst() -> Element? {
    guard let link = Unmanaged<Element>(word: first) else { return nil }
    first = link._withUnsafeGuaranteedRef { $0.next }
    return link.takeRetainedValue()
  }

  @inline(__always)
  consuming func takeEach(_ body: (consuming Element) -> Void) {
    while let element = popFirst() { body(element) }
  }
}

private func collect<Element: Link>(from first: UInt64) -> [Element] {
  var (elements, next): ([Element], UInt64) = ([], first)
  while next > 1, let link = Unmanaged<Element>(word: next)?.takeUnretainedValue() {
    elements.append(link)
    next = link.next
  }
  return elements
}
