/// A sender's address, which narrows down its observers. An address can be reused, so
/// `SenderFilter` has the last word.
struct SenderKey: Hashable {
  private let bits: UInt

  static var none: SenderKey { SenderKey(bits: 0) }

  private init(bits: UInt) { self.bits = bits }

  @inline(__always)
  init(_ object: AnyObject?) {
    bits = if let object { UInt(bitPattern: ObjectIdentifier(object)) } else { 0 }
  }

  init(id: ObjectIdentifier) { bits = UInt(bitPattern: id) }

  var hash: Int { spreadBits(bits) }

  /// What a dictionary calls, in place of a `Hasher` that takes ten times as long.
  func _rawHashValue(seed: Int) -> Int { spreadBits(bits ^ UInt(bitPattern: seed)) }
}
