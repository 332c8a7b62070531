// Invariants: the value owns one reference to its object. Its holder changes it only while nobody else
// can be reading it, so the object outlasts each `ifSome`.

/// A strong reference in a variable that can be used without being retained, as a constant's can.
struct StoredReference<Object: AnyObject>: ~Copyable {
  private var reference: Unmanaged<Object>?

  @inline(__always)
  init(_ object: consuming Object? = nil) { reference = passOwnership(of: object) }

  deinit { reference?.release() }

  var isEmpty: Bool { reference == nil }

  var value: Object? {
    @inline(__always) get { reference?.takeUnretainedValue() }
  }

  /// What `body` makes of the object, if there is one.
  @inline(__always)
  func ifSome<Result>(_ body: (Object) throws -> Result) rethrows -> Result? {
    try reference?._withUnsafeGuaranteedRef(body)
  }

  @inline(__always)
  mutating func take() -> Object? {
    defer { reference = nil }
    return reference?.takeRetainedValue()
  }
}
