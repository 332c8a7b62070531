/// A queue whose elements have their turn one after another, with no lock and no thread of its own:
/// whoever ends one turn begins the next.
///
/// Unchecked: `taken` belongs to whoever holds the baton.
final class Baton<Element>: @unchecked Sendable {
  private let inbox: Inbox<Element>
  private var taken: Deque<Element> = .init()

  init(isHeld: Bool) { inbox = Inbox(isBusy: isHeld) }

  var isHeld: Bool { inbox.isBusy }

  /// The elements that wait for their turn. The caller makes sure that `next` doesn't run meanwhile.
  var waiting: [Element] { taken.elements + inbox.peekAll().reversed() }

  /// Takes a turn with no element, which ends with `next`.
  func takeIfFree() -> Bool { inbox.becomeBusy() }

  /// Returns whether the caller now holds the baton, and so must go on with `next`.
  func add(_ element: Element) -> Bool { inbox.push(element) }

  /// For the holder. With nil, the baton has been put down.
  func next() -> Element? {
    while taken.isEmpty {
      if inbox.becomeIdleIfEmpty() { return nil }
      taken.append(from: inbox)
    }
    return taken.popFirst()
  }
}
