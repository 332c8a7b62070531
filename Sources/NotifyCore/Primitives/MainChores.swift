import Dispatch

/// The package's own work for the main actor, such as freeing what may be freed nowhere else.
///
/// A tool may never run its main queue, so the main thread can also do the chores directly, and they
/// share one block.
enum MainChores {
  private static let waiting: Inbox<Box<@Sendable () -> Void>> = .init()
  private static let count: AtomicCounter = .init()
  /// A block counts from when it has been submitted until it starts.
  private static let blockCount: AtomicCounter = .init()
  /// How many batches of chores are on the main actor's stack.
  private static let depth: AtomicCounter = .init()

  /// Whether the caller is part of a chore.
  static var isUnderWay: Bool { depth.value > 0 && MainQueue.isCurrent }

  static func add(_ chore: @escaping @Sendable () -> Void) {
    count.add(1)
    _ = waiting.push(Box(chore))
    guard blockCount.value <= 0 else { return }
    DispatchQueue.main.async {
      blockCount.add(-1)
      runWaiting()
    }
    blockCount.add(1)
  }

  /// On the main actor, does every chore, and those that they add. Elsewhere it does nothing.
  @inline(never)
  static func runIfOnMainActor() {
    while !waiting.isEmpty, MainQueue.isCurrent { runWaiting() }
  }

  /// The same, if so many wait that the main queue can't be counted on. Whatever may leave a chore
  /// calls this: a write, and a post that has an event or queues a call.
  @inline(__always)
  static func runIfOverdue() {
    if count.value > 1_024 { runIfOnMainActor() }
  }

  private static func runWaiting() {
    depth.add(1)
    defer { depth.add(-1) }
    let chores: Chain<Box<@Sendable () -> Void>> = waiting.takeAll()
    count.add(-Int64(chores.count))
    chores.takeEach { $0.value() }
  }
}
