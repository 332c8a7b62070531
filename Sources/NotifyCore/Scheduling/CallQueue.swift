/// The calls that are in line, by place. One leaves by changing its state, which needs no search.
struct CallQueue {
  /// Nearly all come in the order of their places.
  private var inOrder: Deque<Call> = .init()
  private var lastPlace: UInt64 = 0
  /// At least as many as have left, and are still in `inOrder`.
  private var exitCount: Int = 0
  /// Those that were held back while later ones joined, and a second time those that have been hastened.
  private var latecomers: LazyHeap<Call> = .init { $0.state == .inLine }

  /// Added to a latecomer's place, so that hastened calls come before all others.
  private static var unhastened: UInt64 { 1 << 62 }

  /// In no order. A hastened call is there twice.
  var members: [Call] {
    inOrder.elements.filter { $0.state == .inLine } + latecomers.members.map(\.element)
  }

  mutating func insert(_ call: Call) {
    guard inOrder.isEmpty || call.place > lastPlace else {
      return latecomers.insert(call, at: Self.unhastened + call.place)
    }
    lastPlace = call.place
    inOrder.append(call)
  }

  mutating func moveToFront(_ call: Call) { latecomers.insert(call, at: call.place) }

  @inline(__always)
  mutating func first() -> Call? {
    guard exitCount == 0, latecomers.isEmpty else { return firstOfBoth() }
    return inOrder.first
  }

  @inline(__always)
  mutating func withFirst<Result>(_ body: (Call) -> Result?) -> Result? {
    guard exitCount == 0, latecomers.isEmpty else { return firstOfBoth().flatMap(body) }
    return inOrder.withFirst(body)
  }

  /// `call` is the first, and stays in line.
  mutating func removeFirst(_ call: Call) {
    if inOrder.isFirst(call) { _ = inOrder.popFirst() } else { latecomers.removeFirst() }
  }

  @inline(__always)
  mutating func noteExit(of call: Call) {
    if inOrder.isFirst(call) { _ = inOrder.popFirst() } else { noteExitFromBehind() }
  }

  @inline(never)
  private mutating func firstOfBoth() -> Call? {
    while let front = inOrder.first, front.state != .inLine {
      _ = inOrder.popFirst()
      exitCount -= 1
    }
    if inOrder.isEmpty { exitCount = 0 }
    guard let latecomer = latecomers.first() else { return inOrder.first }
    return inOrder.first.flatMap { Self.unhastened + $0.place < latecomer.key ? $0 : nil }
      ?? latecomer.element
  }

  /// Those that have left must not pile up behind a call that stays.
  @inline(never)
  private mutating func noteExitFromBehind() {
    exitCount += 1
    guard exitCount > inOrder.count / 2 + 16 else { return }
    for _ in 0..<inOrder.count {
      if let call = inOrder.popFirst(), call.state == .inLine { inOrder.append(call) }
    }
    exitCount = 0
  }
}
