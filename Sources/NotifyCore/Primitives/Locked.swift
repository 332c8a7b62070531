import Foundation

/// A value behind a lock. Not `Mutex`, under which ThreadSanitizer reports false races on Linux.
///
/// Unchecked: `value` is reached under `lock` alone.
final class Locked<Value: ~Copyable>: @unchecked Sendable {
  private let lock: NSLock = .init()
  @exclusivity(unchecked) private var value: Value

  init(_ value: consuming Value) { self.value = value }

  @inline(__always)
  func withLock<Result>(_ body: (inout Value) -> Result) -> Result {
    lock.lock()
    defer { lock.unlock() }
    return body(&value)
  }

  /// Returns nil rather than wait.
  @discardableResult
  func withLockIfFree<Result>(_ body: (inout Value) -> Result) -> Result? {
    guard lock.try() else { return nil }
    defer { lock.unlock() }
    return body(&value)
  }
}
