/// The line of the user's code that added an observer.
struct SourceLocation: Sendable, Equatable, CustomStringConvertible {
  let fileID: StaticString
  let line: UInt32

  init(_ fileID: StaticString, _ line: UInt) {
    self.fileID = fileID
    self.line = UInt32(clamping: line)
  }

  static func == (left: SourceLocation, right: SourceLocation) -> Bool {
    left.line == right.line && left.fileID.description == right.fileID.description
  }

  var description: String { "\(fileID):\(line)" }
}
