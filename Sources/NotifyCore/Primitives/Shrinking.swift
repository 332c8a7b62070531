// The standard collections never give memory back. These do, in amortized constant time.

private func isSparse(count: Int, capacity: Int) -> Bool { capacity > 8 * count + 32 }

extension Dictionary {
  mutating func removeAndShrink(_ key: Key) {
    removeValue(forKey: key)
    if isSparse(count: count, capacity: capacity) {
      self = Dictionary(uniqueKeysWithValues: map { ($0, $1) })
    }
  }
}

extension Set {
  mutating func removeAndShrink(_ member: Element) {
    remove(member)
    if isSparse(count: count, capacity: capacity) { self = Set(Array(self)) }
  }
}

extension Array {
  mutating func removeLastAndShrink() -> Element {
    if isSparse(count: count, capacity: capacity) { self = map { $0 } }
    return removeLast()
  }
}
