// References that own nothing, for what the caller of a post or of an `observe` keeps alive.
//
// Invariants: whoever makes one keeps what it refers to for as long as it, or a copy of it, is used.

/// Unlike an `unowned(unsafe)` optional, it is compared with nil without being retained.
struct Unretained<Object: AnyObject>: ExpressibleByNilLiteral {
  private let reference: Unmanaged<Object>?

  @inline(__always)
  init(_ object: Object?) {
    reference = if let object { .passUnretained(object) } else { nil }
  }

  @inline(__always)
  init(_ object: Object) { reference = .passUnretained(object) }

  @inline(__always)
  init(nilLiteral: ()) { reference = nil }

  var isEmpty: Bool {
    @inline(__always) get { reference == nil }
  }

  var value: Object? {
    @inline(__always) get { reference?.takeUnretainedValue() }
  }

  var id: ObjectIdentifier? {
    @inline(__always) get { reference?._withUnsafeGuaranteedRef { ObjectIdentifier($0) } }
  }
}

/// A value on a caller's stack, which is copied only when it is read.
struct Lent<Value> {
  private let address: UnsafePointer<Value>

  var value: Value {
    @inline(__always) get { address.pointee }
  }

  /// `body` must not keep its argument.
  @inline(__always)
  static func lend(_ value: Value, to body: (Lent) -> Void) {
    withUnsafePointer(to: value) { body(Lent(address: $0)) }
  }
}
