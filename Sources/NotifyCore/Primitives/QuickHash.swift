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
    utf8.withContiguousStorageIfAvailable(hashIfASCII).flatMap { $0 } ?? slowHash
  }

  /// For a string that is Foundation's, or is not ASCII.
  private var slowHash: Int {
    @inline(never) get {
      func asciiHash(of string: consuming String) -> Int? { string.withUTF8(hashIfASCII) }
      // A few other characters are equal to ASCII ones, as the Kelvin sign is to "K".
      return asciiHash(of: self) ?? asciiHash(of: precomposedStringWithCanonicalMapping)
        ?? hashValue
    }
  }
}

@inline(__always)
private func hashIfASCII(_ bytes: UnsafeBufferPointer<UInt8>) -> Int? {
  let (count, seed): (Int, UInt64) = (bytes.count, seed)
  var (hash, allBits): (UInt64, UInt64) = (seed ^ UInt64(truncatingIfNeeded: count), 0)
  func mix(_ word: UInt64) {
    let product: (high: UInt64, low: UInt64) = (word ^ seed).multipliedFullWidth(
      by: hash ^ 0x9E37_79B9_7F4A_7C15
    )
    (hash, allBits) = (product.high ^ product.low, allBits | word)
  }
  if count >= 8, let start = UnsafeRawPointer(bytes.baseAddress) {
    var offset: Int = 0
    while offset &+ 8 < count {
      mix(start.loadUnaligned(fromByteOffset: offset, as: UInt64.self))
      offset &+= 8
    }
    // The last word may overlap the one before.
    mix(start.loadUnaligned(fromByteOffset: count &- 8, as: UInt64.self))
  } else {
    mix(bytes.reduce(0) { $0 << 8 | UInt64($1) })
  }
  return allBits & 0x8080_8080_8080_8080 == 0 ? Int(truncatingIfNeeded: hash) : nil
}
