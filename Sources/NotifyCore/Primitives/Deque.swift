/// A first-in, first-out queue for one thread at a time, which gives memory back as it drains.
struct Deque<Element> {
  private var storage: [Element?] = []
  private var start: Int = 0

  var count: Int { storage.count - start }

  var isEmpty: Bool { count == 0 }

  var first: Element? { self[0] }

  var last: Element? { isEmpty ? nil : self[count - 1] }

  var elements: [Element] { storage[start...].compactMap { $0 } }

  /// Nil past the end.
  subscript(position: Int) -> Element? { position < count ? storage[start + position] : nil }

  mutating func append(_ element: Element) { storage.append(element) }

  /// Returns the oldest element, if that had to go.
  mutating func append(_ element: Element, keepingNewest limit: Int) -> Element? {
    append(element)
    return count > limit ? popFirst() : nil
  }

  /// Returns whether there was one. It is quick for the first.
  mutating func removeFirst(where isMatch: (Element) -> Bool) -> Bool {
    guard let position = (0..<count).first(where: { self[$0].map(isMatch) == true }) else {
      return false
    }
    _ = position == 0 ? popFirst() : remove(at: position)
    return true
  }

  /// It is quick near the end.
  mutating func remove(at position: Int) -> Element? { storage.remove(at: start + position) }

  /// Moves in what an inbox has.
  mutating func append(from inbox: borrowing Inbox<Element>) {
    let end: Int = storage.count
    inbox.takeAll { storage.append($0) }
    // Reversing a slice would copy the array.
    for offset in 0..<(storage.count - end) / 2 {
      storage.swapAt(end + offset, storage.count - 1 - offset)
    }
  }

  mutating func popFirst() -> Element? {
    guard !isEmpty else { return nil }
    let element: Element? = storage[start].take()
    start += 1
    if isEmpty {
      storage.removeAll(keepingCapacity: storage.capacity <= 32)
      start = 0
    } else if start > count + 32 {
      (storage, start) = (Array(storage[start...]), 0)
    }
    return element
  }
}
