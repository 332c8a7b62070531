/// Counts deliveries, for each observer and each posting thread, so that threads share no line.
///
/// Unchecked: a post's payload is its thread's number, and each thread writes its own counts.
final class Tally: @unchecked Sendable {
  /// The state that a handler captures.
  struct Counter: @unchecked Sendable {
    fileprivate let counts: UnsafeMutablePointer<Int>

    func add(thread: Int) { counts[thread &* Tally.stride] &+= 1 }
  }

  private static var stride: Int { 1_072 }

  private let counts: UnsafeMutableBufferPointer<Int> = UnsafeMutableRawBufferPointer.allocate(
    byteCount: 2 * Tally.stride * MemoryLayout<Int>.size,
    alignment: 128
  ).bindMemory(to: Int.self)
  let observerCount: Int

  init(observers: Int) {
    precondition(observers <= 1_000)
    observerCount = observers
    counts.initialize(repeating: 0)
  }

  deinit { counts.deallocate() }

  var counters: [Counter] { (0..<observerCount).map(counter) }

  func counter(_ index: Int) -> Counter { Counter(counts: counts.baseAddress! + index) }

  /// Stops the program unless every observer heard exactly so many posts from each thread.
  func verifyAndReset(posts: Int...) {
    for (thread, expected) in posts.enumerated() {
      for index in 0..<observerCount {
        let heard: Int = counts[thread * Self.stride + index]
        precondition(heard == expected, "An observer heard \(heard) of \(expected) posts.")
      }
    }
    counts.update(repeating: 0)
  }
}
