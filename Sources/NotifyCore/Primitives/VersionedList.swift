// A list, ordered by rank, that readers walk without a lock while one writer changes it.
//
// Invariants, beside those in Snapshot.swift, which `Tests/Model/list.cpp` checks on weak memory:
// - Everything but `published` is used under the owner's lock. Versions grow with each change.
// - An element is in one list at most, and only once in its life. The list holds one reference to
//   it. At its removal, each snapshot that has it and still has readers takes a reference and a use.
// - An element is made with one use, which its maker ends only after removing it. So a reader may use
//   whatever it reaches, and the last use ends at once or with the last such reader.
// - Once its loans are settled, a retired snapshot can gain no reader but through a reference that
//   exists. If ours is the only one, it is out of use, and publishing it anew is to readers no
//   different from a new snapshot at a reused address.

/// What a `VersionedList` holds. It counts its uses apart from its references, so that what it owns
/// can be freed while references to it remain.
class ListElement: FlaggedObject, @unchecked Sendable {
  // Unchecked: `sequence` is written before the element is published, and the indexes are the
  // writer's.
  /// Higher ranks come first.
  final let rank: Int
  /// The version that added the element.
  @exclusivity(unchecked) fileprivate(set) final var sequence: UInt64 = 0
  @exclusivity(unchecked) fileprivate final var nodeIndex: UInt32 = .max

  /// The count of uses is kept above the flags, which must stay below this.
  private static var oneUse: UInt64 { 1 << 32 }

  init(rank: Int, flags: UInt64 = 0) {
    self.rank = rank
    super.init(flags: flags | Self.oneUse)
  }

  /// Called once, when nobody is using the element and nobody can begin to.
  func didEndLastUse() {}

  /// False if the last use has ended.
  final func beginUse() -> Bool { addUnlessBelow(Self.oneUse) }

  final func endUse() {
    let old: UInt64 = word.add(0 &- Self.oneUse)
    assert(old >= Self.oneUse, "A use ended twice.")
    if old < 2 * Self.oneUse { didEndLastUse() }
    _fixLifetime(self)
  }

  /// Nil, without running `body`, if the last use has ended.
  @discardableResult
  @inline(__always)
  final func whileInUse<Result>(_ body: () -> Result) -> Result? {
    guard beginUse() else { return nil }
    defer { endUse() }
    return body()
  }

  /// Whether a list has the element. Ask under the writer's lock.
  final var isListed: Bool { nodeIndex != .max }

  @inline(__always)
  final func precedes(_ other: ListElement) -> Bool {
    rank == other.rank ? sequence < other.sequence : rank > other.rank
  }
}

/// A table entry with a list of elements.
class VersionedList<Element: ListElement>: TableEntry, @unchecked Sendable {
  // Unchecked: readers use `published` alone.
  final let published: AtomicReference<Snapshot> = .init()
  @exclusivity(unchecked) private var writer: ListWriter = .init()

  deinit {
    assert(count == 0, "A list was freed with elements, which readers might still use.")
  }

  final var count: Int { writer.count }

  /// The elements, in order.
  final var elements: [Element] { writer.cursor(at: .max - 1).collect() }

  /// Some element, or now and then none. Repeated calls come round to each.
  final func nextInRotation() -> Element? {
    Unmanaged<Element>(word: writer.nextInRotation())?.takeUnretainedValue()
  }

  /// Adds one element behind all others of its rank, and may remove another. Readers see both changes
  /// or neither. The caller keeps the removed one until it has unlocked.
  final func add(
    _ element: Element,
    replacing removed: Element?,
    version: UInt64,
    afterUnlock: inout AfterUnlock
  ) {
    writer.add(element, at: version)
    guard let removed else {
      return writer.publish(
        to: published,
        version: version,
        removed: nil,
        afterUnlock: &afterUnlock
      )
    }
    remove(removed, version: version, afterUnlock: &afterUnlock)
  }

  final func remove(_ element: Element, version: UInt64, afterUnlock: inout AfterUnlock) {
    writer.remove(element, at: version)
    writer.publish(
      to: published,
      version: version,
      removed: .init(element),
      afterUnlock: &afterUnlock
    )
  }
}

/// Builds a list's snapshots.
private struct ListWriter: ~Copyable {
  private struct Retired {
    weak var snapshot: Snapshot?
  }

  /// How many removed nodes a short list may have, so that it is not compacted at every change.
  private static var slack: Int { 6 }

  private var buffer: NodeBuffer?
  /// The buffer's, kept here so that a change doesn't retain it.
  private var nodes: Node?
  private var capacity: Int = 0
  private var first: Node?
  private var filledCount: Int = 0
  private(set) var count: Int = 0
  /// The last node of each rank, highest rank first: where a newcomer is linked in.
  private var tails: [(rank: Int, node: Node)] = []
  /// Retired snapshots that a reader was still using.
  private var retired: [Retired] = []
  /// A retired snapshot that nobody uses, which saves the next change an allocation.
  private var spare: StoredReference<Snapshot> = .init()
  private var rotation: Int = 0

  func cursor(at version: UInt64) -> NodeCursor {
    NodeCursor(node: first, end: nodes?.advanced(by: filledCount).words.word ?? 0, version: version)
  }

  /// An element's address, or zero if the next few nodes have all been removed.
  mutating func nextInRotation() -> UInt64 {
    for _ in 0..<min(filledCount, Self.slack + 2) {
      rotation = rotation + 1 < filledCount ? rotation + 1 : 0
      if node(rotation).removedAt == .max { return node(rotation).element }
    }
    return 0
  }

  mutating func add(_ element: ListElement, at version: UInt64) {
    precondition(element.sequence == 0, "An element was added twice.")
    if filledCount == capacity { compact() }
    element.sequence = version
    link(.passRetained(element))
    count += 1
  }

  mutating func remove(_ element: ListElement, at version: UInt64) {
    let reference: Unmanaged<ListElement> = .passUnretained(element)
    precondition(
      element.nodeIndex < filledCount && node(Int(element.nodeIndex)).element == reference.word,
      "An element was removed from a list that doesn't have it."
    )
    node(Int(element.nodeIndex)).removedAt = version
    element.nodeIndex = .max
    count -= 1
    if filledCount > 2 * count + Self.slack { compact() }
    reference.release()
  }

  /// Shows readers the changes so far, among them the removal of `removed`.
  mutating func publish(
    to reference: borrowing AtomicReference<Snapshot>,
    version: UInt64,
    removed: Unretained<ListElement>,
    afterUnlock: inout AfterUnlock
  ) {
    if count > 0 {
      if spare.isEmpty { spare = .init(Snapshot()) }
      spare.ifSome { spare in
        spare.start = cursor(at: version)
        if spare.buffer !== buffer { spare.buffer = buffer }
      }
    }
    var old: Snapshot? = reference.exchange(count > 0 ? spare.take() : nil)
    if isKnownUniquelyReferenced(&old) {
      // The check is relaxed. This orders what follows after the last reader's release.
      SettledLoan.orderAfterEnds()
      spare = .init(consume old)
      // Or it would keep a long list's old buffer until the next change.
      spare.ifSome { if $0.buffer !== buffer { $0.buffer = nil } }
    } else if let old {
      retired.append(Retired(snapshot: old))
      afterUnlock.releaseLater(old)
    }
    if !retired.isEmpty { keepForReaders(removed.value, afterUnlock: &afterUnlock) }
    checkInvariants()
  }

  private func checkInvariants() {
    guard isDueForInvariantCheck(size: count) else { return }
    let elements: [ListElement] = cursor(at: .max - 1).collect()
    assert(elements.count == count, "The count is wrong.")
    assert(
      count <= filledCount && filledCount <= 2 * count + Self.slack,
      "The buffer is too sparse."
    )
    assert(zip(elements, elements.dropFirst()).allSatisfy { $0.precedes($1) }, "Out of order.")
    assert(zip(tails, tails.dropFirst()).allSatisfy { $0.rank > $1.rank }, "Tails out of order.")
    assert(
      elements.allSatisfy {
        node(Int($0.nodeIndex)).element == Unmanaged.passUnretained($0).word
      },
      "An element has lost its node."
    )
  }

  /// Fills the next node, for which there must be room.
  private mutating func link(_ element: Unmanaged<ListElement>) {
    let rank: Int = element._withUnsafeGuaranteedRef { [filledCount] in
      $0.nodeIndex = UInt32(filledCount)
      return $0.rank
    }
    let position: Int = countOfTails(above: rank)
    let isKnown: Bool = position < tails.count && tails[position].rank == rank
    let previous: Node? =
      isKnown ? tails[position].node : position > 0 ? tails[position - 1].node : nil

    let node: Node = node(filledCount)
    node.fill(element: element.word, next: previous == nil ? first : previous?.next)
    if let previous { previous.next = node } else { first = node }
    if isKnown { tails[position].node = node } else { tails.insert((rank, node), at: position) }
    filledCount += 1
  }

  @inline(never)
  private mutating func keepForReaders(
    _ removed: ListElement?,
    afterUnlock: inout AfterUnlock
  ) {
    retired.removeAll { entry in
      guard let snapshot = entry.snapshot else {
        // A weak load is relaxed too, and a removed element may now be freed.
        SettledLoan.orderAfterEnds()
        return true
      }
      if let removed, removed.sequence <= snapshot.start.version, removed.beginUse() {
        snapshot.keptInUse.append(removed)
      }
      afterUnlock.releaseLater(snapshot)
      return false
    }
  }

  private func countOfTails(above rank: Int) -> Int {
    var (low, high): (Int, Int) = (0, tails.count)
    while low < high {
      let middle: Int = (low + high) / 2
      if tails[middle].rank > rank { low = middle + 1 } else { high = middle }
    }
    return low
  }

  /// There must be a buffer.
  private func node(_ index: Int) -> Node { nodes.unsafelyUnwrapped.advanced(by: index) }

  /// Moves the elements to a new buffer. Snapshots keep the old one.
  @inline(never)
  private mutating func compact() {
    var old: NodeCursor = cursor(at: .max - 1)
    let oldBuffer: NodeBuffer? = buffer
    // Only a list that has seen removals gets room for more of them.
    capacity = count + count / 2 + 1 + (filledCount > count ? Self.slack : 0)
    buffer = NodeBuffer(capacity: capacity)
    (nodes, first, filledCount) = (buffer?.first, nil, 0)
    tails.removeAll(keepingCapacity: tails.count <= 4)
    while let element: Unmanaged<ListElement> = old.next() { link(element) }
    _fixLifetime(oldBuffer)
  }
}
