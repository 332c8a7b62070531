// Invariants: the word is zero, or for good the address of an object to which it owns a reference.
// So the object is alive for as long as the `LazyReference` is.

/// A reference that is set once, by whichever thread comes first, and read without a lock.
final class LazyReference<Object: AnyObject & Sendable>: @unchecked Sendable {
  /// Reached through `word` alone. It is the first stored property, and so is found in place.
  private var storage: UInt64 = 0

  deinit { Unmanaged<Object>(word: storage)?.release() }

  var value: Object? {
    defer { _fixLifetime(self) }
    return Unmanaged<Object>(word: word.load())?.takeUnretainedValue()
  }

  /// The object, which `make` supplies if there is none yet.
  func value(orMake make: () -> Object) -> Object {
    while true {
      if let value { return value }
      let made: Unmanaged<Object> = .passRetained(make())
      if !word.replace(0, with: made.word) { made.release() }
    }
  }

  private var word: AtomicWord { AtomicWord(firstPropertyOf: self) }
}
