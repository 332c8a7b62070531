import Foundation

/// A value behind a lock. Not `Mutex`, under which ThreadSanitizer reports false races on Linux.
///
/// Unchecked: `value` is reached under `lock` alone.
final class Locked<Value>: @unchecked Sendable {
  private let lock: NSLock = .init()
  @exclusivity(unchecked) private var value: Value

  init(_ value: Value) { self.value = value }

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

/// A lock that its holder may take again, for code that calls out while holding it.
///
/// Unchecked: the variables are reached under the lock alone.
final class RecursiveLock: @unchecked Sendable {
  private let recursive: NSRecursiveLock = .init()
  private var depth: Int = 0
  private var kept: [Any] = []

  func lock() {
    recursive.lock()
    depth += 1
  }

  func unlock() {
    depth -= 1
    var released: [Any] = []
    if depth == 0 { swap(&released, &kept) }
    recursive.unlock()
    withExtendedLifetime(released) {}
  }

  func withLock(_ body: () -> Void) {
    lock()
    body()
    unlock()
  }

  /// Keeps `value` until the lock is free, so that its `deinit` doesn't run under it.
  func releaseAfterUnlock(_ value: Any) { withLock { kept.append(value) } }
}
