// The standard collections never give memory back. These do, in amortized constant time.
//
// Elements are moved where that is possible. A copy would retain each, and miss the cache to do so.

private func isSparse(count: Int, capacity: Int) -> Bool { capacity > 8 * count + 32 }

extension Dictionary {
  mutating func removeAndShrink(_ key: Key) {
    removeValue(forKey: key)
    guard isSparse(count: count, capacity: capacity) else { return }
    var smaller: Self = .init(minimumCapacity: count)
    for key in Array(keys) { smaller[key] = removeValue(forKey: key) }
    self = smaller
  }
}

extension Set {
  mutating func removeAndShrink(_ member: Element) {
    remove(member)
    if isSparse(count: count, capacity: capacity) { self = Set(Array(self)) }
  }
}

extension Array {
  /// `filter`, with no new array if it leaves nothing out.
  @inline(__always)
  consuming func keeping(where isKept: (Element) -> Bool) -> Self {
    removeAll { !isKept($0) }
    return self
  }

  mutating func removeLastAndShrink() -> Element {
    if isSparse(count: count, capacity: capacity) {
      var smaller: Self = []
      smaller.reserveCapacity(count)
      while !isEmpty { smaller.append(removeLast()) }
      smaller.reverse()
      self = smaller
    }
    return removeLast()
  }
}
