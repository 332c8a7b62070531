// A strong reference that is given up on the main actor.
//
// Invariants: a hold owns one reference, and then the chore that it leaves does. It is a plain word,
// so that no copy on the sending thread can turn out to be the last.

/// Keeps an object alive, and never frees it off the main actor.
///
/// Whoever has one lets go of their own references to the object first.
final class MainActorHold: Sendable {
  private let address: UInt64

  init(_ object: AnyObject) { address = Unmanaged.passRetained(object).word }

  /// Keeps a copy of `value`. Nil if that has nothing to free, or the caller is not on the main actor.
  @inline(never)
  convenience init?<Value>(ofValueOnMainActor value: Value) {
    guard !isPlainData(Value.self), MainQueue.isCurrent else { return nil }
    self.init(Box(value))
  }

  /// Nil for an object that is in its `deinit`.
  @inline(__always)
  init?(ifSurviving object: AnyObject?) {
    var bits: UInt = 0
    // The result is made in place, which takes over its reference without another.
    withUnsafeMutablePointer(to: &bits) {
      $0.withMemoryRebound(to: AnyObject?.self, capacity: 1) {
        $0.initialize(to: surviving(object))
      }
    }
    guard bits != 0 else { return nil }
    address = UInt64(bits)
  }

  deinit {
    guard let object = Unmanaged<AnyObject>(word: address) else { return }
    guard !MainQueue.isCurrent else { return object.release() }
    MainChores.add { [address] in Unmanaged<AnyObject>(word: address)?.release() }
  }

  var object: AnyObject {
    Unmanaged<AnyObject>(word: address).unsafelyUnwrapped.takeUnretainedValue()
  }

  /// Whether nothing else keeps the object.
  var isOnlyReference: Bool {
    defer { _fixLifetime(self) }
    return NotifyCore.isOnlyReference(at: address)
  }
}
