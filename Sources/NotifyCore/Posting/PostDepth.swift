// Each thread counts how deep in posts it is, across all centers, so that a cycle is cut before it
// overflows the stack.

extension ThreadContext {
  /// A post nested deeper than this is taken for a cycle.
  static var maximumPostDepth: Int { 64 }

  /// From this depth on, so is a post that finds the stack nearly full.
  private static var stackCheckDepth: Int { 16 }
  /// Enough for one more level, and for reporting the cycle.
  private static var stackReserve: UInt { 64 << 10 }

  @inline(__always)
  fileprivate func admitsPost(to key: TopicKey, reporter: () -> any Reporter) -> Bool {
    (counters.depth < Self.stackCheckDepth && !counters.hasOverflowed)
      || admitsDeepPost(to: key, reporter: reporter())
  }

  @inline(never)
  private func admitsDeepPost(to key: TopicKey, reporter: any Reporter) -> Bool {
    guard !counters.hasOverflowed else { return false }
    if counters.depth < Self.maximumPostDepth, freeStack > Self.stackReserve { return true }
    counters.hasOverflowed = true
    reporter.report(
      .postCycle,
      key,
      """
      Posts are nested more than \(counters.depth) deep, so nested posts are refused until the \
      outermost returns. Look for a handler that posts what it observes, directly or through other \
      topics.
      """
    )
    return false
  }
}

extension Registry {
  /// Runs `body` as one level of posting, unless the thread is in a cycle. Every post goes through here.
  @inline(__always)
  func asPost(
    to key: TopicKey,
    on thread: ThreadContext,
    reporter: @autoclosure () -> any Reporter,
    _ body: (ThreadContext) throws -> Void
  ) rethrows {
    guard thread.admitsPost(to: key, reporter: reporter) else { return }
    thread.counters.depth &+= 1
    defer {
      thread.counters.depth &-= 1
      if thread.counters.depth == 0 {
        (thread.counters.hasOverflowed, thread.counters.unlinkCount) = (false, 0)
      }
      notePost()
    }
    try body(thread)
  }
}
