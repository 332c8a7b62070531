// Invariants: the `count` places from `start` are filled, and an optional object is laid out as its address.

/// A first-in, first-out queue for one thread at a time, which gives memory back as it drains.
struct Deque<Element> {
  /// A ring, whose size is zero or a power of two.
  private var storage: [Element?] = []
  private var start: Int = 0
  private(set) var count: Int = 0

  var isEmpty: Bool { count == 0 }

  var first: Element? { self[0] }

  var last: Element? { isEmpty ? nil : self[count - 1] }

  var elements: [Element] { (0..<count).compactMap { self[$0] } }

  /// Nil past the end.
  subscript(position: Int) -> Element? { position < count ? storage[index(position)] : nil }

  mutating func append(_ element: consuming Element) {
    if count == storage.count { resize(to: max(4, 2 * count)) }
    storage[index(count)] = element
    count += 1
  }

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
  mutating func remove(at position: Int) -> Element? {
    count -= 1
    for position in position..<count { storage.swapAt(index(position), index(position + 1)) }
    return storage[index(count)].take()
  }

  mutating func popFirst() -> Element? {
    guard !isEmpty else { return nil }
    let element: Element? = storage[start].take()
    (start, count) = (index(1), count - 1)
    if storage.count > 32, count <= storage.count / 16 { resize(to: max(32, storage.count / 8)) }
    return element
  }

  private func index(_ position: Int) -> Int { (start &+ position) & (storage.count &- 1) }

  /// The elements are moved, since a copy would retain each.
  @inline(never)
  private mutating func resize(to size: Int) {
    var resized: [Element?] = .init(repeating: nil, count: size)
    for position in 0..<count { swap(&resized[position], &storage[index(position)]) }
    (storage, start) = (resized, 0)
  }
}

extension Deque where Element: AnyObject {
  func isFirst(_ element: Element) -> Bool { withFirst { $0 === element } == true }

  /// The first element is not retained.
  @inline(__always)
  func withFirst<Result>(_ body: (Element) -> Result?) -> Result? {
    guard !isEmpty else { return nil }
    let first: Unmanaged<Element>? = storage.withUnsafeBytes {
      $0.load(fromByteOffset: start * MemoryLayout<Element?>.stride, as: Unmanaged<Element>?.self)
    }
    defer { _fixLifetime(self) }
    return first?._withUnsafeGuaranteedRef(body) ?? nil
  }
}
