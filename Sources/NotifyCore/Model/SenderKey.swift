/// Narrows down the observers of a sender. Equal keys may still be different senders: an address
/// can be reused, and hashes collide. `SenderFilter` has the last word.
struct SenderKey: Hashable {
  private let bits: UInt

  static var none: SenderKey { SenderKey(bits: 0) }

  private init(bits: UInt) { self.bits = bits }

  @inline(__always)
  init(_ object: AnyObject?) { bits = object.map { UInt(bitPattern: ObjectIdentifier($0)) } ?? 0 }

  init(id: ObjectIdentifier) { bits = UInt(bitPattern: id) }

  /// Odd, which no address is.
  init(value: AnyHashable) { bits = UInt(bitPattern: value.hashValue) | 1 }

  var hash: Int { spreadBits(bits) }
}
