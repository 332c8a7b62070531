// Invariants: `start` points to a string literal, which ends with a zero byte and is never freed.

/// A `#fileID` in one word, where a `StaticString` takes three.
struct FileName: @unchecked Sendable, CustomStringConvertible {
  private let start: UnsafePointer<UInt8>

  init(_ fileID: StaticString) { start = (fileID.hasPointerRepresentation ? fileID : "").utf8Start }

  var description: String { String(cString: start) }
}
