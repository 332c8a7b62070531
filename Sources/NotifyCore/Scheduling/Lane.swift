/// A line of waiting calls, which run one at a time and in order. Adding one takes no lock.
///
/// Subclasses say where they run. Unchecked: this class has atomics alone.
class Lane: @unchecked Sendable {
  static var backlogThreshold: Int64 { 10_000 }

  private final let count: AtomicCounter = .init()
  private final let hasBacklog: AtomicFlag = .init(false)

  /// How many calls have not started, apart from the center's own housekeeping.
  final var waitingCount: Int64 { count.value }

  final func enqueue(_ call: WaitingCall) {
    noteArrival(of: call)
    schedule(call)
  }

  final func noteArrival(of call: WaitingCall) {
    if call.context.key != nil { count.add(1) }
  }

  final var isAtBacklog: Bool { waitingCount + 1 >= Self.backlogThreshold }

  /// Whether one more call makes a backlog. True once, and then not again until the lane drains.
  final func claimBacklog() -> Bool { isAtBacklog && hasBacklog.set(true) }

  /// Notes that a call has left the line.
  final func noteStart(of call: WaitingCall) {
    if call.context.key != nil, count.add(-1) == 0 { hasBacklog.set(false) }
  }

  /// Whether its calls run in tasks, and so need their poster's priority.
  var runsTasks: Bool { false }

  func schedule(_ call: WaitingCall) {}

  /// Runs `body` behind the calls that are waiting now, and returns when it has.
  final func perform(_ context: CallContext, _ body: @escaping @Sendable () -> Void = {}) async {
    let done: Latch = .init()
    enqueue(
      ClosureCall(context) {
        body()
        done.open()
      }
    )
    await done.wait()
  }
}
