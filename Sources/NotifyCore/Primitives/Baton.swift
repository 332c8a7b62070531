/// A queue whose elements have their turn one after another, with no lock and no thread of its own:
/// whoever ends one turn begins the next. It is held while it is busy, and whoever makes it so has it.
///
/// Unchecked: `taken` belongs to whoever holds the baton.
class Baton<Element: Link>: Inbox<Element>, @unchecked Sendable {
  @exclusivity(unchecked) private final var taken: Chain<Element> = .init()

  /// The elements that wait for their turn. The caller makes sure that `next` doesn't run meanwhile.
  final var waiting: [Element] { taken.elements + peekAll() }

  /// For the holder, who keeps the baton.
  @inline(__always)
  final func takeFirst() -> Element? {
    if taken.isEmpty, !isEmpty { taken = takeAll() }
    return taken.popFirst()
  }

  /// For the holder. With nil, the baton has been put down.
  final func next() -> Element? {
    repeat {
      if let element = takeFirst() { return element }
    } while !becomeIdleIfEmpty()
    return nil
  }
}
