// A value for each type, found and added without a lock.
//
// Invariants: a table is a global, and frees nothing, since types don't go away either. A bucket is zero or the
// address of its newest node. A node is complete before it is published, and never changes after that.

/// Keeps what has been worked out about a type.
struct TypeTable<Value: Sendable>: @unchecked Sendable {
  private struct Node {
    let type: ObjectIdentifier
    var next: UInt64 = 0
    let value: Value
  }

  private static var bucketCount: Int { 256 }

  private let buckets: UnsafeMutablePointer<UInt64> = .allocate(capacity: bucketCount)

  init() { buckets.initialize(repeating: 0, count: Self.bucketCount) }

  /// Lends `body` the type's value. Threads that come first together each call `make`, and the last one's stays.
  @inline(__always)
  func withValue<Result>(
    for type: any Any.Type,
    orMake make: () -> Value,
    _ body: (Value) -> Result
  ) -> Result {
    let type: ObjectIdentifier = .init(type)
    let bucket: AtomicWord = .init(
      at: buckets + (spreadBits(UInt(bitPattern: type)) & (Self.bucketCount - 1))
    )
    var found: UnsafeMutablePointer<Node>? = .init(word: bucket.load())
    while let node = found, node.pointee.type != type { found = .init(word: node.pointee.next) }
    return withPointee(of: found ?? add(Node(type: type, value: make()), to: bucket)) {
      body($0.value)
    }
  }

  @inline(never)
  private func add(_ contents: Node, to bucket: AtomicWord) -> UnsafeMutablePointer<Node> {
    let node: UnsafeMutablePointer<Node> = .allocate(capacity: 1)
    node.initialize(to: contents)
    repeat {
      node.pointee.next = bucket.load()
    } while !bucket.replace(node.pointee.next, with: node.word)
    return node
  }
}
