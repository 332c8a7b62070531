// Invariants: `storage` directly follows the flags, and is what an `AtomicReference` would allocate. A
// reference to it is only viewed in place, and so never destroyed.

/// A base class with flags and one atomic reference, neither of which takes an allocation.
class ReferringObject<Object: AnyObject>: FlaggedObject, @unchecked Sendable {
  private final var storage: UInt64 = 0

  deinit { Unmanaged<Object>(word: storage)?.release() }

  @inline(__always)
  final func withReference<Result>(_ body: (borrowing AtomicReference<Object>) -> Result) -> Result
  {
    defer { _fixLifetime(self) }
    return withUnsafePointer(to: AtomicWord(at: word.address + 1)) {
      withPointee(
        of: UnsafeRawPointer($0).assumingMemoryBound(to: AtomicReference<Object>.self),
        body
      )
    }
  }
}
