// Invariants: each word at one of `positions` owns a reference to an `Element`. One thread at a time has the
// list.

/// Up to 16 objects, in one allocation.
final class ShortList<Element: AnyObject>: @unchecked Sendable {
  @exclusivity(unchecked) private var words: SIMD16<UInt64> = .zero
  @exclusivity(unchecked) private var start: Int = 0
  @exclusivity(unchecked) private var end: Int = 0

  deinit { for position in positions { reference(at: position).release() } }

  var count: Int { end - start }

  var elements: [Element] {
    defer { _fixLifetime(self) }
    return positions.map { reference(at: $0).takeUnretainedValue() }
  }

  private var positions: Range<Int> { start..<end }

  func allSatisfy(_ condition: (Element) -> Bool) -> Bool {
    defer { _fixLifetime(self) }
    return positions.allSatisfy { reference(at: $0)._withUnsafeGuaranteedRef(condition) }
  }

  /// False if 16 have been added.
  @inline(__always)
  func append(_ element: Element) -> Bool {
    guard end < words.scalarCount else { return false }
    words[end] = Unmanaged.passRetained(element).word
    end += 1
    return true
  }

  @inline(__always)
  func popFirst() -> Element? {
    guard start < end else { return nil }
    start += 1
    return reference(at: start - 1).takeRetainedValue()
  }

  @inline(__always)
  private func reference(at position: Int) -> Unmanaged<Element> {
    Unmanaged(word: words[position]).unsafelyUnwrapped
  }
}
