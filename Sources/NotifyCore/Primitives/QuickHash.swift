// Hashes for tables that are searched on every post, where the standard library's takes too long.
//
// Invariants: equal strings have equal hashes, and a string's bytes are read only within its count.

import Foundation

/// A quick hash of an address, whose low bits are always the same.
@inline(__always)
func spreadBits(_ bits: UInt) -> Int {
  Int(truncatingIfNeeded: (UInt64(bits) &* 0x9E37_79B9_7F4A_7C15) >> 32)
}

/// Differs from run to run, so that names from outside can't be chosen to collide.
private let seed: UInt64 = .random(in: 0 ... .max)

extension String {
  var quickHash: Int {
    // A few other characters are equal to ASCII ones, as the Kelvin sign is to "K".
    asciiHash ?? precomposedStringWithCanonicalMapping.asciiHash ?? hashValue
  }

  /// Nil unless the string is all ASCII.
  private var asciiHash: Int? {
    var copy: String = self
    return copy.withUTF8 { bytes in
      let (bytes, seed): (UnsafeRawBufferPointer, UInt64) = (.init(bytes), seed)
      var (hash, allBits, offset): (UInt64, UInt64, Int) = (seed ^ UInt64(bytes.count), 0, 0)
      while offset < bytes.count {
        var word: UInt64 = 0
        if bytes.count >= 8 {
          // The last word may overlap the one before.
          word = bytes.loadUnaligned(
            fromByteOffset: Swift.min(offset, bytes.count - 8),
            as: UInt64.self
          )
        } else {
          for byte in bytes { word = word << 8 | UInt64(byte) }
        }
        let product: (high: UInt64, low: UInt64) = (word ^ seed).multipliedFullWidth(
          by: hash ^ 0x9E37_79B9_7F4A_7C15
        )
        (hash, allBits, offset) = (product.high ^ product.low, allBits | word, offset + 8)
      }
      return allBits & 0x8080_8080_8080_8080 == 0 ? Int(truncatingIfNeeded: hash) : nil
    }
  }
}
