/// What an `IndexedSet` holds.
protocol IndexedElement: AnyObject {
  var indexInSet: Int { get set }
}

/// A set in which each element stores its own position, so that changes need no hashing.
///
/// An element is in one such set at most.
struct IndexedSet<Element: IndexedElement> {
  private(set) var elements: [Element] = []

  mutating func insert(_ element: Element) {
    element.indexInSet = elements.count
    elements.append(element)
  }

  /// Moves the last element into the gap. Does nothing if `element` is not in the set.
  mutating func remove(_ element: Element) {
    let position: Int = element.indexInSet
    guard elements.indices.contains(position), elements[position] === element else { return }
    let last: Element = elements.removeLastAndShrink()
    guard last !== element else { return }
    last.indexInSet = position
    elements[position] = last
  }
}
