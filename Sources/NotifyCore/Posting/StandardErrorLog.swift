import Foundation

/// Writes diagnostics that nobody observes, each at most once a minute, and only so many.
final class StandardErrorLog: Sendable {
  private struct Window {
    var start: DispatchTime
    var written: Set<String> = []
  }

  static let shared: StandardErrorLog = .init {
    // There is nowhere left to report a failure to.
    try? FileHandle.standardError.write(contentsOf: Data($0.utf8))
  }

  static var linesPerWindow: Int { 20 }
  static var windowLength: DispatchTimeInterval { .seconds(60) }

  private let window: Locked<Window> = .init(Window(start: .now()))
  private let output: @Sendable (String) -> Void

  init(output: @escaping @Sendable (String) -> Void) { self.output = output }

  func write(_ message: String, at now: DispatchTime = .now()) {
    let line: String? = window.withLock { window in
      if now >= window.start + Self.windowLength { window = Window(start: now) }
      guard window.written.count <= Self.linesPerWindow, window.written.insert(message).inserted
      else { return nil }
      return window.written.count <= Self.linesPerWindow
        ? message
        : "More diagnostics follow, and are left out for a minute. Observe .diagnostics to get all."
    }
    if let line { output("swift-notify: \(line.onOneLine)\n") }
  }
}
