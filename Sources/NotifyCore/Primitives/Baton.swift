/// A queue whose elements have their turn one after another, with no lock and no thread of its own:
/// whoever ends one turn begins the next.
///
/// It is a base class, to save its user an allocation. Unchecked: `taken` belongs to whoever holds the baton.
class Baton<Element: Link>: Link, @unchecked Sendable {
  private final let inbox: Inbox<Element>
  @exclusivity(unchecked) private final var taken: Chain<Element> = .init()

  init(isHeld: Bool) { inbox = Inbox(isBusy: isHeld) }

  final var isHeld: Bool { inbox.isBusy }

  /// The elements that wait for their turn. The caller makes sure that `next` doesn't run meanwhile.
  final var waiting: [Element] { taken.elements + inbox.peekAll() }

  /// Takes a turn with no element, which ends with `next`.
  final func takeIfFree() -> Bool { inbox.becomeBusy() }

  /// Returns whether the caller now holds the baton, and so must go on with `next`.
  @inline(__always)
  final func add(_ element: consuming Element) -> Bool { inbox.push(element) }

  /// For the holder. With nil, the baton has been put down.
  final func next() -> Element? {
    while true {
      if let element = taken.popFirst() { return element }
      if inbox.isEmpty, inbox.becomeIdleIfEmpty() { return nil }
      taken = inbox.takeAll()
    }
  }
}
