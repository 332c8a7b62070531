// Invariants: no entry has a lower key than its parent. Entries are moved through a buffer pointer only
// so that they are not retained, and always within its count.

/// A binary heap, lowest key first, for one thread at a time. An element leaves it by no longer passing
/// `isMember`, which needs no search. The heap forgets it at the top, or when its own size has doubled.
struct LazyHeap<Element> {
  typealias Entry = (key: UInt64, element: Element)

  private let isMember: (Element) -> Bool
  private var entries: [Entry] = []
  private var countAfterPruning: Int = 0

  init(isMember: @escaping (Element) -> Bool) { self.isMember = isMember }

  /// False may also mean that it has yet to forget some.
  var isEmpty: Bool { entries.isEmpty }

  /// In order.
  var members: [Entry] { entries.filter { isMember($0.element) }.sorted { $0.key < $1.key } }

  mutating func insert(_ element: Element, at key: UInt64) {
    if entries.count > 2 * countAfterPruning + 32 {
      entries = members
      countAfterPruning = entries.count
    }
    entries.append((key, element))
    entries.withUnsafeMutableBufferPointer { entries in
      var child: Int = entries.count - 1
      while child > 0, entries[(child - 1) / 2].key > key {
        entries.swapAt(child, (child - 1) / 2)
        child = (child - 1) / 2
      }
    }
  }

  mutating func first() -> Entry? {
    while let top = entries.first {
      if isMember(top.element) { return top }
      removeFirst()
    }
    return nil
  }

  mutating func removeFirst() {
    entries.withUnsafeMutableBufferPointer { entries in
      let last: Int = entries.count - 1
      var parent: Int = 0
      entries.swapAt(0, last)
      while case var child = 2 * parent + 1, child < last {
        if child + 1 < last, entries[child + 1].key < entries[child].key { child += 1 }
        guard entries[child].key < entries[parent].key else { return }
        entries.swapAt(parent, child)
        parent = child
      }
    }
    _ = entries.removeLastAndShrink()
    countAfterPruning = min(countAfterPruning, entries.count)
  }
}
