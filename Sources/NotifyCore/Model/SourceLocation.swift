/// The line of the user's code that added an observer, or made a post.
struct SourceLocation: Sendable, Equatable, CustomStringConvertible {
  let fileID: FileName
  let line: UInt32

  static func == (left: SourceLocation, right: SourceLocation) -> Bool {
    left.line == right.line && left.fileID.description == right.fileID.description
  }

  /// Line zero is a call through one of Foundation's exact signatures.
  var description: String { line == 0 ? "an unknown line" : "\(fileID):\(line)" }
}

extension SourceLocation {
  init(_ fileID: StaticString, _ line: UInt) {
    self.init(fileID: FileName(fileID), line: UInt32(clamping: line))
  }
}
