/// A set in which each element stores its own position, so that changes need no hashing.
///
/// An element is in one such set at most.
struct IndexedSet<Element: ListElement> {
  private var elements: [Element] = []

  var count: Int { elements.count }

  subscript(position: Int) -> Element { elements[position] }

  mutating func insert(_ element: Element) {
    element.setIndex = UInt32(elements.count)
    elements.append(element)
  }

  /// Moves the last element into the gap. Does nothing if `element` is not in the set.
  mutating func remove(_ element: Element) {
    let position: Int = .init(truncatingIfNeeded: element.setIndex)
    guard elements.indices.contains(position), elements[position] === element else { return }
    let last: Element = elements.removeLastAndShrink()
    guard last !== element else { return }
    last.setIndex = UInt32(position)
    elements[position] = last
  }
}
