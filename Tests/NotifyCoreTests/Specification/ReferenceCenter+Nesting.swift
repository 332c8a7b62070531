// Past 64 levels, posts and replays are put off, and the outermost post delivers them in order.

/// One for all threads, since only the main actor's steps go deep.
struct Nesting {
  fileprivate var depth = 0
  fileprivate var putOff: [() -> Void] = []
  fileprivate(set) var putOffCount = 0

  var hasPutOffPosts: Bool { !putOff.isEmpty }

  /// Once one post has been put off, so are all that follow it, until the last has been delivered.
  var isPuttingOff: Bool { depth >= 64 || hasPutOffPosts }
}

extension ReferenceCenter {
  func asPost(_ deliver: @escaping () -> Void) {
    guard nesting.isPuttingOff else { return nest(1, deliver) }
    nesting.putOff.append(deliver)
    nesting.putOffCount += 1
  }

  func nest(_ levels: Int, _ body: () -> Void) {
    nesting.depth += levels
    body()
    if nesting.depth == levels { deliverPutOffPosts() }
    nesting.depth -= levels
  }

  func deliverPutOffPosts() {
    while let deliver = nesting.putOff.first {
      // Nothing lets the pool come to rest between two of these.
      let waiting = firstInLine {
        $0.entry.lane == .pool && ($0.entry.capacity != nil || $0.entry.observer.taskName != nil)
      }
      if waiting != nil { hasRace = true }
      nest(1, deliver)
      nesting.putOff.removeFirst()
    }
  }
}
