// A queue that any thread adds to without a lock, and that is emptied in one step.
//
// Invariants:
// - `head` is nil (idle), `emptyMark` (busy, nothing waiting), or the newest node (busy). Each node
//   points to the one before it, and belongs to the inbox until a consumer takes the whole chain.
// - A producer never looks behind `head`, so a reused address is harmless.
// - Every operation is sequentially consistent.

import Synchronization

/// A first-in, first-out queue that also knows whether a consumer is at work.
struct Inbox<Element>: ~Copyable, @unchecked Sendable {
  // Unchecked: each element passes from one thread to one other, through the atomic.
  private struct Node {
    let element: Element
    var previous: UnsafeMutablePointer<Node>?
  }

  private let head: Atomic<UnsafeMutablePointer<Node>?>

  /// An address that no allocation has.
  private static var emptyMark: UnsafeMutablePointer<Node>? {
    UnsafeMutablePointer(bitPattern: MemoryLayout<Node>.alignment)
  }

  init(isBusy: Bool = false) { head = Atomic(isBusy ? Self.emptyMark : nil) }

  deinit { _ = takeAll() }

  var isBusy: Bool { head.load(ordering: .sequentiallyConsistent) != nil }

  var isEmpty: Bool { !Self.isNode(head.load(ordering: .sequentiallyConsistent)) }

  /// Adds `element`, and returns whether the inbox was idle: the caller then starts a consumer.
  func push(_ element: Element) -> Bool { !push(element, evenIfIdle: true) }

  /// Adds `element` only if a consumer is at work, and returns whether it did.
  func pushIfBusy(_ element: Element) -> Bool { push(element, evenIfIdle: false) }

  /// Takes what is waiting, newest first. A busy inbox stays busy.
  func takeAll() -> [Element] {
    guard !isEmpty else { return [] }
    var next: UnsafeMutablePointer<Node>? = head.exchange(
      Self.emptyMark,
      ordering: .sequentiallyConsistent
    )
    var elements: [Element] = []
    while let node = next, Self.isNode(node) {
      next = node.pointee.previous
      elements.append(node.move().element)
      node.deallocate()
    }
    return elements
  }

  /// Ends the consumer's turn, unless something is waiting.
  func becomeIdleIfEmpty() -> Bool {
    head.compareExchange(expected: Self.emptyMark, desired: nil, ordering: .sequentiallyConsistent)
      .exchanged
  }

  /// Returns whether the inbox was busy.
  private func push(_ element: Element, evenIfIdle: Bool) -> Bool {
    let node: UnsafeMutablePointer<Node> = .allocate(capacity: 1)
    node.initialize(to: Node(element: element))
    var previous: UnsafeMutablePointer<Node>? = head.load(ordering: .sequentiallyConsistent)
    while previous != nil || evenIfIdle {
      node.pointee.previous = previous
      let (didPush, found): (Bool, UnsafeMutablePointer<Node>?) = head.compareExchange(
        expected: previous,
        desired: node,
        ordering: .sequentiallyConsistent
      )
      if didPush { return previous != nil }
      previous = found
    }
    node.deinitialize(count: 1).deallocate()
    return false
  }

  private static func isNode(_ pointer: UnsafeMutablePointer<Node>?) -> Bool {
    pointer != nil && pointer != emptyMark
  }
}
