/// An object that leaves a `LazyQueue` by saying so.
protocol Queueable: AnyObject {
  var isQueued: Bool { get }
}

/// A first-in, first-out queue for one thread at a time, which an element can leave with no search.
struct LazyQueue<Element: Queueable> {
  /// The first is always queued.
  private var entries: Deque<Element> = .init()
  private(set) var count: Int = 0

  var first: Element? { entries.first }

  var elements: [Element] { entries.elements.filter(\.isQueued) }

  mutating func append(_ element: Element) {
    entries.append(element)
    count += 1
  }

  /// Notes that one element is no longer queued.
  mutating func noteExit() {
    count -= 1
    while entries.withFirst({ $0.isQueued }) == false { _ = entries.popFirst() }
    // Those that have left must not pile up behind one that stays.
    guard entries.count > 2 * count + 16 else { return }
    for _ in 0..<entries.count {
      if let element = entries.popFirst(), element.isQueued { entries.append(element) }
    }
  }
}
