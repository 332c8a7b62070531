// Invariants: each of the first `useCount` words of `uses` owns a reference to a `ListElement`.

/// What a locked step leaves to be done after unlocking.
struct AfterUnlock: ~Copyable {
  private struct More {
    var actions: [() -> Void] = []
    var uses: [ListElement] = []
    var references: [AnyObject] = []
  }

  /// The usual step ends a few uses at most, which so need no allocation.
  private var uses: SIMD8<UInt64> = .zero
  private var useCount: Int = 0
  private var more: StoredReference<Cell<More>> = .init()

  @inline(__always)
  init() {}

  /// Keeps a reference that may be the last to something of the user's.
  @inline(__always)
  mutating func releaseLater(_ object: consuming AnyObject?) {
    if let object { addMore { $0.references.append(object) } }
  }

  mutating func endUseLater(of element: ListElement) {
    guard useCount < uses.scalarCount else { return addMore { $0.uses.append(element) } }
    uses[useCount] = Unmanaged.passRetained(element).word
    useCount += 1
  }

  mutating func doLater(_ action: @escaping () -> Void) { addMore { $0.actions.append(action) } }

  /// Call it, with no lock held.
  @inline(__always)
  consuming func perform() {
    more.ifSome { for action in $0.value.actions { action() } }
    for index in 0..<useCount {
      Unmanaged<ListElement>(word: uses[index])?.takeRetainedValue().endUse()
    }
    more.ifSome { $0.value.uses.visitEach { $0.endUse() } }
  }

  @inline(__always)
  private mutating func addMore(_ change: (inout More) -> Void) {
    if more.isEmpty { more = .init(Cell(More())) }
    more.ifSome { change(&$0.value) }
  }
}
