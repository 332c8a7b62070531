/// What a closure captured, on its way to where it may be freed.
///
/// Unchecked: one thread at a time has it.
final class Captures: @unchecked Sendable {
  private final class Postponed {
    var captures: [Captures] = []
  }

  /// A `deinit` may set off the next release, and that one the next, without end.
  private static var maximumNesting: Int { 8 }
  private static let postponed: ThreadLocal<Postponed> = .init()

  private var closure: Any?

  /// `closure` is a wrapper around one, and its last reference.
  init(_ closure: consuming Any) { self.closure = closure }

  /// Frees them on this thread, however many references to this object remain.
  func release() { Self.release(&closure) }

  /// Frees `closure` now, or deep in other releases when the outermost of them ends.
  @inline(__always)
  static func release<Closure>(_ closure: inout Closure?, on thread: ThreadContext = .current) {
    guard beginRelease(on: thread) else { return postpone(closure.take(), on: thread) }
    closure = nil
    endRelease(on: thread)
  }

  // These two are out of line, because the optimizer takes a release to read no memory, and would
  // drop the count around it.
  @inline(never)
  private static func beginRelease(on thread: ThreadContext) -> Bool {
    guard thread.counters.releaseDepth < maximumNesting else { return false }
    thread.counters.releaseDepth += 1
    return true
  }

  @inline(never)
  private static func endRelease(on thread: ThreadContext) {
    if thread.counters.hasPostponedReleases, thread.counters.releaseDepth == 1 { drain(on: thread) }
    thread.counters.releaseDepth -= 1
  }

  @inline(never)
  private static func postpone<Closure>(_ closure: consuming Closure?, on thread: ThreadContext) {
    guard let closure else { return }
    postponed.value(orMake: Postponed.init).captures.append(Captures(closure))
    thread.counters.hasPostponedReleases = true
  }

  @inline(never)
  private static func drain(on thread: ThreadContext) {
    while let next = postponed.value?.captures.popLast() { next.closure = nil }
    thread.counters.hasPostponedReleases = false
  }
}
