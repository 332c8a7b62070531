// Invariants: each of the first `count` words owns a reference to an `Element`. The list is filled by one
// thread, and only read once it is shared.

/// Up to 16 objects, in one allocation.
final class ShortList<Element: AnyObject>: @unchecked Sendable {
  @exclusivity(unchecked) private var words: SIMD16<UInt64> = .zero
  @exclusivity(unchecked) private(set) var count: Int = 0

  deinit { for index in 0..<count { reference(index).release() } }

  var isFull: Bool { count == words.scalarCount }

  var elements: [Element] { (0..<count).map { self[$0] } }

  subscript(index: Int) -> Element { reference(index).takeUnretainedValue() }

  func append(_ element: Element) {
    words[count] = Unmanaged.passRetained(element).word
    count += 1
  }

  /// The elements are not retained.
  @inline(__always)
  func visitEach(_ body: (Element) -> Void) {
    for index in 0..<count { reference(index)._withUnsafeGuaranteedRef(body) }
    _fixLifetime(self)
  }

  @inline(__always)
  private func reference(_ index: Int) -> Unmanaged<Element> {
    precondition(index < count, "The list has no such element.")
    return Unmanaged(word: words[index]).unsafelyUnwrapped
  }
}
