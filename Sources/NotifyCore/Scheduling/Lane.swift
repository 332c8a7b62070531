/// A lane of any kind of work.
protocol AnyLane: AnyObject, Sendable {
  /// Returns when all the work that is in the lane now has finished.
  func flush() async
}

/// Work that waits its turn: added from any thread without a lock, and run one at a time, in order.
///
/// Unchecked: `taken` belongs to the consumer, of which the inbox admits one at a time.
final class Lane<Work>: AnyLane, @unchecked Sendable {
  private enum Entry {
    case work(Work)
    case flush(CheckedContinuation<Void, Never>)
  }

  private let inbox: Inbox<Entry> = .init()
  /// Entries taken from the inbox and not yet run, newest first.
  @exclusivity(unchecked) private var taken: [Entry] = []
  /// Whether the consumer is inside a piece of work. The consumer's own, like `taken`.
  @exclusivity(unchecked) var isRunningWork: Bool = false
  /// For lanes whose users need to know of running work, which the inbox has already let go of.
  let unfinishedCount: AtomicCounter = .init()
  private let onRelease: @Sendable () -> Void

  init(onRelease: @escaping @Sendable () -> Void = {}) { self.onRelease = onRelease }

  deinit { onRelease() }

  /// Adds `work`, and returns whether the caller must start a consumer.
  func add(_ work: Work) -> Bool { inbox.push(.work(work)) }

  func flush() async {
    guard inbox.isBusy else { return }
    await withCheckedContinuation { if !inbox.pushIfBusy(.flush($0)) { $0.resume() } }
  }

  /// Starts a batch: the work that is waiting now. Batches keep a flood from holding a consumer.
  func startBatch() {
    guard !inbox.isEmpty else { return }
    taken = taken.isEmpty ? inbox.takeAll() : inbox.takeAll() + taken
  }

  /// The batch's next work. Call when the previous has finished.
  func next() -> Work? {
    while let entry = taken.popLast() {
      switch entry {
      case .work(let work): return work
      case .flush(let waiter): waiter.resume()
      }
    }
    taken = []
    return nil
  }

  /// Ends the consumer's turn, unless more has arrived.
  func finishIfEmpty() -> Bool { inbox.becomeIdleIfEmpty() }
}
