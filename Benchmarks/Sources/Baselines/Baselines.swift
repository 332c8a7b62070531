import Synchronization

/// In a struct, because a bare closure in an array is called through a thunk.
private struct Observer: Sendable {
  let id: Int
  let call: @Sendable (Int) -> Void
}

/// The center that people write for themselves: copy the closures out under a lock, then call them.
public final class MutexCenter: Sendable {
  private struct State {
    var observers: [String: [Observer]] = [:]
    var lastID: Int = 0
  }

  private let state: Mutex<State> = .init(State())

  public init() {}

  @discardableResult
  public func observe(_ name: String, _ call: @escaping @Sendable (Int) -> Void) -> Int {
    state.withLock { state in
      state.lastID += 1
      state.observers[name, default: []].append(Observer(id: state.lastID, call: call))
      return state.lastID
    }
  }

  public func cancel(_ name: String, id: Int) {
    state.withLock { $0.observers[name]?.removeAll { $0.id == id } }
  }

  public func post(_ name: String, _ payload: Int) {
    for observer in state.withLock({ $0.observers[name] ?? [] }) { observer.call(payload) }
  }
}

/// The floor: an array of closures, with no name, no synchronization and no reference counting.
///
/// Unchecked: the benchmark adds all observers before it posts.
public final class PlainLoop: @unchecked Sendable {
  private final class Box {
    let call: @Sendable (Int) -> Void

    init(_ call: @escaping @Sendable (Int) -> Void) { self.call = call }
  }

  private let boxes: UnsafeMutablePointer<Unmanaged<Box>> = .allocate(capacity: 1_000)
  @exclusivity(unchecked) private var count: Int = 0

  public init() {}

  deinit {
    for index in 0..<count { boxes[index].release() }
    boxes.deallocate()
  }

  public func observe(_ call: @escaping @Sendable (Int) -> Void) {
    precondition(count < 1_000)
    boxes[count] = .passRetained(Box(call))
    count += 1
  }

  @inline(never)
  public func post(_ payload: Int) {
    for index in 0..<count { boxes[index]._withUnsafeGuaranteedRef { $0.call(payload) } }
  }
}
