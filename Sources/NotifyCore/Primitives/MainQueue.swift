import Foundation

/// Recognizes the main queue, which is the main actor's executor.
enum MainQueue {
  private static let marker: DispatchSpecificKey<Bool> = {
    let key: DispatchSpecificKey<Bool> = .init()
    DispatchQueue.main.setSpecific(key: key, value: true)
    return key
  }()

  static var isCurrent: Bool { ThreadContext.current.isOnMainQueue }

  /// Not `===`, because on Linux each mention of the main queue makes a new object.
  static func isSame(as queue: DispatchQueue) -> Bool { queue.getSpecific(key: marker) != nil }
}
