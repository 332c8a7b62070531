/// What one observer's calls pass through on their way into the line, if anything may hold them back.
///
/// A call is first timed, if it is debounced. Then it waits among the newest so many. Of an async
/// handler's, only the first is in line, and only once the one before it has finished.
///
/// Unchecked: the variables are guarded by the lock of the observer's lane.
final class Mailbox: @unchecked Sendable {
  let buffering: Buffering
  let droppedCount: AtomicCounter = .init()
  private let isAsync: Bool
  /// The place of its last call that had a block.
  private var blockPlace: UInt64 = 0
  private var timed: Call?
  private var waiting: Deque<Call> = .init()
  private var running: Call?

  init(_ buffering: Buffering, isAsync: Bool) {
    (self.buffering, self.isAsync) = (buffering, isAsync)
  }

  /// Those that have not started.
  var calls: [Call] { waiting.elements + (timed.map { [$0] } ?? []) }

  /// Whether a call that has just come needs a block. So that a stalled queue doesn't collect them, one
  /// that replaces another goes with an earlier block, if that has yet to start and can get this far.
  func claimBlock(for call: Call, in line: borrowing Line) -> Bool {
    let isCovered: Bool =
      !line.dropped.isEmpty && blockPlace > max(line.dueThrough, line.lastPlaceWithBlock)
    guard call.state == .inLine, !isCovered else { return false }
    blockPlace = call.place
    return true
  }

  func receive(_ call: Call, in line: inout Line) {
    guard !call.registration.hasEnded else { return line.add(call) }
    // An older sticky value that lost a race must not push out a newer one.
    if buffering.waitingCallLimit != nil, call.sticky?.enterBuffer() == false {
      // With none to stand in for it, it is skipped at its turn, when the newer one has finished.
      guard let heir = timed ?? waiting[max(0, waiting.count - 1)] else {
        return release(call, in: &line)
      }
      return drop(call, for: heir, in: &line)
    }
    guard buffering.debounce != nil else { return release(call, in: &line) }
    if let timed { replace(timed, with: call, in: &line) }
    timed = call
    line.timetable.add(call)
    // A flush that began before the call was timed has missed it, and yet waits for it.
    if call.work?.dependents.contains(where: \.isClosed) == true {
      line.releaseTimedCalls(dueBy: .max)
    }
  }

  /// Takes a call that no longer waits for a time.
  func release(_ call: Call, in line: inout Line) {
    timed = nil
    call.move(to: .held)
    waiting.append(call)
    // Once the line has passed the place that it stands in for, a call stays. Or it could starve.
    let keepsFirst: Bool =
      waiting.first.map { $0.state == .inLine && $0.firstPlace < line.startedThrough } == true
    let kept: Int = keepsFirst ? 1 : 0
    if waiting.count - kept > buffering.waitingCallLimit ?? .max,
      let oldest = keepsFirst ? waiting.popSecond() : waiting.popFirst(), let heir = waiting[kept]
    {
      if oldest.state == .inLine { heir.firstPlace = oldest.firstPlace }
      replace(oldest, with: heir, in: &line)
    }
    if isAsync { offerFirst(to: &line) } else { line.add(call) }
  }

  func noteStart(of call: Call) {
    guard waiting.first === call else { return }
    _ = waiting.popFirst()
    if isAsync, !call.registration.hasEnded { running = call }
  }

  func noteFinish(of call: Call, in line: inout Line) {
    guard running === call else { return }
    running = nil
    offerFirst(to: &line)
  }

  /// Sends every call into the line, where it will be skipped and its payload released. Returns the
  /// one that is running.
  func close(in line: inout Line) -> Call? {
    if let timed { release(timed, in: &line) }
    while let call = waiting.popFirst() {
      if call.state == .held { line.add(call) }
    }
    return running
  }

  private func offerFirst(to line: inout Line) {
    if running == nil, let first = waiting.first, first.state == .held { line.add(first) }
  }

  private func replace(_ call: Call, with heir: Call, in line: inout Line) {
    droppedCount.add(1)
    drop(call, for: heir, in: &line)
  }

  /// Whoever waits for `call` goes on to wait for `heir`, and a poster gets its result.
  private func drop(_ call: Call, for heir: Call, in line: inout Line) {
    line.drop(call)
    guard let work = call.work else { return }
    if heir.inheritedWork.isEmpty {
      swap(&heir.inheritedWork, &call.inheritedWork)
    } else {
      while let inherited = call.inheritedWork.popLast() { heir.inheritedWork.append(inherited) }
    }
    guard work.receipt != nil || work.count !== heir.work?.count, work.count.enter() else { return }
    heir.inheritedWork.append(work)
    call.work = WorkEntry(count: work.count)
  }
}
