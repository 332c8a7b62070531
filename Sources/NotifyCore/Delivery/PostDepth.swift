// Each thread counts how deep in posts it is, across all centers, so that a cycle is cut before it
// overflows the stack.

extension ThreadContext {
  /// A post nested deeper than this is taken for a cycle.
  static var maximumPostDepth: Int { 64 }

  /// Starts a level of posting, which `Registry.finishPost` ends. False in a cycle.
  @inline(__always)
  func beginPost(to key: TopicKey, reporter: @autoclosure () -> any Reporter) -> Bool {
    guard counters.depth < Self.maximumPostDepth, !counters.hasOverflowed else {
      refusePost(to: key, reporter: reporter())
      return false
    }
    counters.depth &+= 1
    return true
  }

  @inline(never)
  private func refusePost(to key: TopicKey, reporter: any Reporter) {
    guard !counters.hasOverflowed else { return }
    counters.hasOverflowed = true
    reporter.report(
      .postCycle,
      key,
      """
      Posts are nested more than \(Self.maximumPostDepth) deep, so nested posts are refused until \
      the outermost returns. Look for a handler that posts what it observes, directly or through \
      other topics.
      """
    )
  }
}

extension Registry {
  @inline(__always)
  func finishPost(on thread: ThreadContext) {
    thread.counters.depth &-= 1
    if thread.counters.depth == 0 {
      thread.counters.hasOverflowed = false
      thread.counters.cleanups = 0
    }
    notePost()
  }
}
