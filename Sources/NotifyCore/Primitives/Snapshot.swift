// A `VersionedList` at one moment.
//
// Successive snapshots share an append-only `NodeBuffer`, so that a change costs constant time.
// Each is still an unchanging view: it has the nodes that were filled, and not yet removed, when
// it was made.
//
// Invariants:
// - A node is filled once. Afterwards only `next` and `removedAt` change.
// - The nodes form one list in order. Inserting changes one `next`, and never reorders or unlinks,
//   so from any snapshot's first node the list passes all of that snapshot's nodes.
// - `VersionedList` keeps an element alive for as long as a snapshot that has it is alive, and a
//   cursor yields no other.
// - `next` is stored with release and loaded with acquire, which publishes the node behind it.
// - `removedAt` is stored before the first snapshot without the node is published, so readers of
//   that and later ones see it with a relaxed load. To earlier ones, both values mean "present".

/// An element's place in a list: three words in a `NodeBuffer`.
struct Node {
  static var wordCount: Int { 3 }

  let words: UnsafeMutablePointer<UInt64>

  /// The element's address.
  var element: UInt64 {
    @inline(__always) get { words[0] }
  }

  var next: Node? {
    @inline(__always) get { Node(word: AtomicWord(at: words + 1).loadAcquiring()) }
    nonmutating set { AtomicWord(at: words + 1).storeReleasing(newValue?.words.word ?? 0) }
  }

  /// The first version that no longer has this node.
  var removedAt: UInt64 {
    @inline(__always) get { AtomicWord(at: words + 2).loadRelaxed() }
    nonmutating set { AtomicWord(at: words + 2).storeReleasing(newValue) }
  }

  /// A later node of the same buffer, or its end.
  func advanced(by count: Int) -> Node { Node(words: words + count * Self.wordCount) }

  func fill(element: UInt64, next: Node?) {
    (words[0], words[1], words[2]) = (element, next?.words.word ?? 0, .max)
  }
}

extension Node {
  @inline(__always)
  fileprivate init?(word: UInt64) {
    guard let words = UnsafeMutablePointer<UInt64>(word: word) else { return nil }
    self.init(words: words)
  }
}

/// Room for nodes, freed with the last snapshot that uses it.
final class NodeBuffer {
  let first: Node

  init(capacity: Int) { first = Node(words: .allocate(capacity: capacity * Node.wordCount)) }

  deinit { first.words.deallocate() }
}

/// An unchanging list of elements.
final class Snapshot {
  // These two are written only while no reader has the snapshot, and before it is published.
  @exclusivity(unchecked) var start: NodeCursor = .empty
  @exclusivity(unchecked) var buffer: NodeBuffer?
  /// Removed elements that this snapshot still has. Writers append; readers never look.
  @exclusivity(unchecked) var keptInUse: [ListElement] = []

  deinit {
    SettledLoan.orderAfterEnds()
    for element in keptInUse { element.endUse() }
  }
}

/// A position in a snapshot, valid while the snapshot is alive.
struct NodeCursor {
  private(set) var node: Node?
  /// Nodes from this address on were filled after the snapshot was made.
  let end: UInt64
  let version: UInt64

  static var empty: NodeCursor { NodeCursor(node: nil, end: 0, version: 0) }

  /// The next element, without stepping past it.
  @inline(__always)
  mutating func peek<Element: ListElement>() -> Unmanaged<Element>? {
    while let node {
      if _fastPath(node.words.word < end && node.removedAt > version) {
        return unsafeBitCast(UInt(truncatingIfNeeded: node.element), to: Unmanaged<Element>.self)
      }
      advance()
    }
    return nil
  }

  /// Steps past the element that `peek` returned.
  @inline(__always)
  mutating func advance() { node = node.unsafelyUnwrapped.next }

  @inline(__always)
  mutating func next<Element: ListElement>() -> Unmanaged<Element>? {
    guard let element: Unmanaged<Element> = peek() else { return nil }
    advance()
    return element
  }

  /// The remaining elements, retained.
  consuming func collect<Element: ListElement>() -> [Element] {
    var elements: [Element] = []
    while let element: Unmanaged<Element> = next() {
      elements.append(element.takeUnretainedValue())
    }
    return elements
  }
}
