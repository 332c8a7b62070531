// Each thread counts how deep in posts it is, across all centers. A post that would go too deep is put
// off, and so are all that follow it, until the outermost post has delivered them.

extension ThreadContext {
  private final class PutOffPosts {
    var waiting: Deque<(key: TopicKey, reporter: any Reporter, post: () -> Void)> = .init()
    var isBeingDelivered: Bool = false
  }

  private static var maximumPostDepth: Int { 64 }
  /// A cycle has so many posts that are put off, and that each make another.
  private static var cycleLength: Int { 10_000 }
  /// For a cycle that branches widely.
  private static var maximumWaitingCount: Int { 1_000_000 }
  private static let putOffPosts: ThreadLocal<PutOffPosts> = .init()

  /// Whether a post may be delivered now. If not, the caller puts it off.
  var admitsPost: Bool {
    @inline(__always) get { counters.depth == 0 || admitsNestedPost }
  }

  /// With half of the stack left, one more level fits if the last one did.
  private var admitsNestedPost: Bool {
    @inline(never) get {
      counters.nesting == .free && counters.depth < Self.maximumPostDepth
        && freeStack > stackSize / 2
    }
  }

  func putOff(to key: TopicKey, _ reporter: any Reporter, _ post: @escaping () -> Void) {
    let posts: PutOffPosts = Self.putOffPosts.value(orMake: PutOffPosts.init)
    guard posts.waiting.count < Self.maximumWaitingCount else { return cutCycle(at: key, reporter) }
    counters.nesting = .puttingOff
    posts.waiting.append((key, reporter, post))
  }

  /// For a call that can't be put off, and so nests for as long as the stack allows.
  @inline(never)
  func admitsNestedCall(to key: TopicKey, _ reporter: any Reporter) -> Bool {
    guard counters.nesting != .cut else { return false }
    if counters.depth < Self.cycleLength, freeStack > stackSize / 8 { return true }
    cutCycle(at: key, reporter)
    return false
  }

  /// Delivers each as an outermost post, and lets posts nest again.
  @inline(never)
  func deliverPutOffPosts() {
    let posts: PutOffPosts = Self.putOffPosts.value(orMake: PutOffPosts.init)
    guard !posts.isBeingDelivered else { return }
    let depth: Int = counters.depth
    (posts.isBeingDelivered, counters.depth) = (true, 0)
    var length: Int = 0
    while var next = posts.waiting.popFirst() {
      guard length < Self.cycleLength else {
        if counters.nesting != .cut { cutCycle(at: next.key, next.reporter) }
        continue
      }
      let count: Int = posts.waiting.count
      next.post()
      // The payload's `deinit` may post too.
      next.post = {}
      if posts.waiting.count > count { length += 1 }
    }
    (posts.isBeingDelivered, counters.depth, counters.nesting) = (false, depth, .free)
  }

  private func cutCycle(at key: TopicKey, _ reporter: any Reporter) {
    counters.nesting = .cut
    reporter.report(
      .postCycle,
      key,
      """
      Posts are nested without end, so further nested posts are refused until the outermost returns. \
      Look for a handler that posts what it observes, directly or through other topics.
      """
    )
  }
}

extension Registry {
  /// Begins one level of posting. Every post goes through here and `endPost`.
  @inline(__always)
  func beginPost(on thread: ThreadContext) { thread.counters.depth &+= 1 }

  @inline(__always)
  func endPost(on thread: ThreadContext) {
    thread.counters.depth &-= 1
    if thread.counters.depth == 0 {
      thread.counters.unlinkCount = 0
      if thread.counters.nesting != .free { thread.deliverPutOffPosts() }
    }
    notePost()
  }

  @inline(__always)
  func asPost(on thread: ThreadContext, _ body: () -> Void) {
    beginPost(on: thread)
    body()
    endPost(on: thread)
  }
}
