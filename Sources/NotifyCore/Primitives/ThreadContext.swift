// What each thread keeps for its reads.
//
// Invariants:
// - A thread's storage is touched by that thread alone, so a `ThreadContext` is never kept across
//   an `await` or used on another thread, other than to be compared.
// - The storage is freed by a thread-exit destructor, when no context is on the stack. A later
//   destructor that asks for one makes new storage, which the next round of destructors frees.

internal import CNotifyAtomics
import Foundation

/// A handle on the calling thread's hazard slots and counters.
struct ThreadContext: Equatable {
  /// What becomes of a post that is made inside another.
  enum Nesting {
    case free, puttingOff, cut
  }

  typealias BridgedPost = (
    name: Lent<Notification.Name>, fileID: FileName, line: UInt32, depth: Int
  )

  /// What the layers above count for each thread.
  struct Counters {
    /// How many posts are on the stack.
    var depth: Int = 0
    var nesting: Nesting = .free
    /// Registrations unlinked during this thread's outermost post.
    var unlinkCount: Int = 0
    /// How often the standing loan was not of the table that was read.
    var tableMisses: Int = 0
    /// How many releases of captures are on the stack.
    var releaseDepth: Int = 0
    var hasPostponedReleases: Bool = false
    /// The innermost post that a center is making in Foundation, and the depth at which it began.
    var bridgedPost: BridgedPost?
  }

  /// Finds the calling thread's context. Keeping one spares each call a lazy global.
  struct Finder {
    private let key: ThreadKey = ThreadContext.key

    var current: ThreadContext {
      @inline(__always) get {
        guard let value = key.value else { return .start() }
        return ThreadContext(storage: value.assumingMemoryBound(to: Storage.self))
      }
    }
  }

  private struct Storage {
    let hazards: HazardRecord = .claim()
    var freeSlots: Int = 0b0111_1111
    var standingLoan: UInt64 = 0
    var counters: Counters = .init()
    /// Not retained. Those who begin a turn keep it alive until they have ended it.
    var turns: [Unmanaged<AnyObject>] = []
    let isMainThread: Bool = Thread.isMainThread
    /// Lazy, because Linux reads a file to find the main thread's.
    lazy var stack: notify_stack_bounds = notify_current_stack()
  }

  private static let key: ThreadKey = .init { pointer in
    guard let storage = UnsafeMutablePointer<Storage>(bitPattern: UInt(bitPattern: pointer)) else {
      return
    }
    ThreadContext(storage: storage).endStandingLoan()
    storage.pointee.hazards.resign()
    storage.deinitialize(count: 1).deallocate()
  }

  private static let mainQueueMark: Void = notify_mark_main_queue()

  private let storage: UnsafeMutablePointer<Storage>

  static var current: ThreadContext { Finder().current }

  var counters: Counters {
    @inline(__always) get { storage.pointee.counters }
    @inline(__always) nonmutating _modify { yield &storage.pointee.counters }
  }

  /// The turns that the thread has inside its posts, behind which other work waits.
  var turns: [AnyObject] { storage.pointee.turns.map { $0.takeUnretainedValue() } }

  /// The caller keeps `turn` alive until it has called `endTurn`.
  @inline(__always)
  func beginTurn(_ turn: AnyObject) { storage.pointee.turns.append(.passUnretained(turn)) }

  @inline(__always)
  func endTurn(_ turn: AnyObject) {
    let (word, last): (UInt64, Unmanaged<AnyObject>) = (
      Unmanaged.passUnretained(turn).word, storage.pointee.turns.removeLast()
    )
    // A post's two task lists may end out of turn.
    if last.word != word, let index = storage.pointee.turns.lastIndex(where: { $0.word == word }) {
      storage.pointee.turns[index] = last
    }
    _fixLifetime(turn)
  }

  /// Differs from that of every other living thread, and from zero.
  var id: Int64 { Int64(bitPattern: storage.word) }

  /// Kept, because asking takes two system calls on Linux.
  var isMainThread: Bool { storage.pointee.isMainThread }

  /// The thread alone doesn't tell: on Linux, an async `main` moves the main queue off it.
  var isOnMainQueue: Bool {
    @inline(__always) get { isMainThread || notify_is_on_marked_queue() }
  }

  /// How many bytes of the thread's stack are unused.
  var freeStack: UInt { notify_stack_position() &- storage.pointee.stack.limit }

  var stackSize: UInt { storage.pointee.stack.size }

  var hazards: HazardRecord {
    @inline(__always) get { storage.pointee.hazards }
  }

  /// One bit for each slot that a loan may take. The spare and standing slots have none.
  var freeSlots: Int {
    @inline(__always) get { storage.pointee.freeSlots }
    @inline(__always) nonmutating set { storage.pointee.freeSlots = newValue }
  }

  /// The address in the standing slot, or zero.
  var standingLoan: UInt64 {
    @inline(__always) get { storage.pointee.standingLoan }
    nonmutating set { storage.pointee.standingLoan = newValue }
  }

  func endStandingLoan() {
    guard let object = Unmanaged<AnyObject>(word: standingLoan) else { return }
    standingLoan = 0
    if hazards[HazardRecord.standingSlot].exchange(0) == 0 { SettledLoan.end(of: object, on: self) }
  }

  @inline(never)
  private static func start() -> ThreadContext {
    _ = mainQueueMark
    // On cache lines of its own: each read writes here, and other threads may read its neighbours.
    let size: Int = (MemoryLayout<Storage>.size + cacheLineSize - 1) / cacheLineSize * cacheLineSize
    let storage: UnsafeMutablePointer<Storage> =
      UnsafeMutableRawPointer.allocate(byteCount: size, alignment: cacheLineSize)
      .initializeMemory(as: Storage.self, repeating: Storage(), count: 1)
    key.value = UnsafeMutableRawPointer(storage)
    return ThreadContext(storage: storage)
  }
}
