// What each thread keeps for its posts.
//
// Invariants:
// - A `ThreadContext` is touched by its own thread alone, and never kept across an `await`.
// - It is freed by a thread-exit destructor, when no post is on the stack. A post from a later
//   destructor makes a new one, which the system's next round of destructors frees.

import Foundation

/// A thread's reader slots, and how deep in posts it is.
struct ThreadContext {
  let row: ReaderRow
  /// One bit for each slot that a loan may take. The last slot is the spare, and has no bit.
  var freeSlots: Int = 0b0111_1111
  var depth: Int = 0
  var isInCycle: Bool = false
  var isDeliveringDiagnostic: Bool = false
  var postsUntilSweep: Int = ThreadContext.sweepInterval
  /// The notifications that this thread is handing to Foundation, innermost last.
  var expectedEchoes: [ExpectedEcho] = []

  /// Prime, so that a thread that posts to several centers in turn sweeps each of them.
  static var sweepInterval: Int { 251 }

  var spareSlot: UnsafeMutablePointer<HazardSlot> { row.slots + (ReaderRow.slotCount - 1) }
}

typealias CurrentThread = UnsafeMutablePointer<ThreadContext>

extension UnsafeMutablePointer<ThreadContext> {
  /// The calling thread's state, made on first use.
  static var current: CurrentThread { ThreadFinder().current }
}

/// Finds the calling thread's state. A center keeps one, which spares each post a lazy global.
struct ThreadFinder {
  private let key: pthread_key_t = threadKey

  @inline(__always)
  var current: CurrentThread {
    pthread_getspecific(key)?.assumingMemoryBound(to: ThreadContext.self) ?? start()
  }

  @inline(never)
  private func start() -> CurrentThread {
    // On cache lines of its own: each post writes here, and other threads may read its neighbours.
    let line: Int = 128
    let size: Int = (MemoryLayout<ThreadContext>.size + line - 1) / line * line
    let thread: CurrentThread = UnsafeMutableRawPointer.allocate(byteCount: size, alignment: line)
      .bindMemory(to: ThreadContext.self, capacity: 1)
    thread.initialize(to: ThreadContext(row: .claim()))
    pthread_setspecific(key, thread)
    return thread
  }
}

private let threadKey: pthread_key_t = {
  var key: pthread_key_t = 0
  let status: Int32 = pthread_key_create(&key) { finishThread($0) }
  precondition(status == 0, "The process has run out of thread-specific keys.")
  return key
}()

// The argument is optional on Linux and not on Apple's platforms; this signature takes both.
private func finishThread(_ storage: UnsafeMutableRawPointer?) {
  guard let thread = storage?.assumingMemoryBound(to: ThreadContext.self) else { return }
  thread.pointee.row.resign()
  thread.deinitialize(count: 1).deallocate()
}
