import Foundation

/// Collects values from any thread. Unchecked: `storage` is reached under `lock` alone.
package final class Log<Value>: @unchecked Sendable {
  private let lock: NSLock = .init()
  private var storage: [Value] = []

  package init() {}

  package var values: [Value] { lock.withLock { storage } }

  package func add(_ value: Value) { lock.withLock { storage.append(value) } }

  /// Returns the values, and forgets them.
  @discardableResult
  package func take() -> [Value] {
    lock.withLock {
      defer { storage = [] }
      return storage
    }
  }
}
