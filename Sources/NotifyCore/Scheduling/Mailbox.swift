/// What one observer's calls pass through on their way into the line, if anything may hold them back. An
/// observer that replaces another takes over its mailbox.
///
/// A call is first timed, if it is debounced. Then it waits among the newest so many. Of an async
/// handler's, only the first is in line, and only once the one before it has finished.
///
/// Unchecked: the variables are guarded by the lock of the observer's lane.
final class Mailbox: @unchecked Sendable {
  let isAsync: Bool
  let droppedCount: AtomicCounter = .init()
  private(set) var running: Call?
  /// The place of its last call that had a block.
  private var blockPlace: UInt64 = 0
  private var timed: Call?
  /// The calls that nothing may replace any more. They come first.
  private var settled: Deque<Call> = .init()
  private var newest: Deque<Call> = .init()

  init(isAsync: Bool) { self.isAsync = isAsync }

  /// Those that have not started.
  var calls: [Call] { settled.elements + newest.elements + (timed.map { [$0] } ?? []) }

  var isEmpty: Bool { first == nil && timed == nil && running == nil }

  private var first: Call? { settled.first ?? newest.first }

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
    releaseTimedCall(in: &line) {
      $0.registration !== call.registration && !call.registration.isReplaced
    }
    // An older sticky value that lost a race must not push out a newer one.
    if call.route?.buffering.waitingCallLimit != nil, call.sticky?.enterBuffer() == false {
      // With none to stand in for it, it is skipped at its turn, when the newer one has finished.
      guard let heir = timed ?? newest.last ?? settled.last, heir.registration === call.registration
      else { return release(call, in: &line) }
      return drop(call, for: heir, in: &line)
    }
    guard call.timing != nil, !call.registration.isReplaced else { return release(call, in: &line) }
    if let timed, let limit = timed.timing?.limit {
      call.timing?.limit = limit
      replace(timed, with: call, in: &line)
    }
    timed = call
    line.timetable.add(call)
    // A flush that began before the call was timed has missed it, and yet waits for it.
    if call.work?.dependents.contains(where: \.isClosed) == true {
      line.releaseTimedCalls(dueBy: .max)
    }
  }

  func releaseTimedCall(in line: inout Line, if isDue: (Call) -> Bool = { _ in true }) {
    guard let call = timed, isDue(call) else { return }
    timed = nil
    release(call, in: &line)
  }

  func noteStart(of call: Call, in line: inout Line) {
    // Nearly always it is the first. A post that outlasts a replacement may have come out of turn.
    guard settled.removeFirst(where: { $0 === call }) || newest.removeFirst(where: { $0 === call }),
      isAsync
    else { return }
    if call.registration.hasEnded { offerFirst(to: &line) } else { running = call }
  }

  func noteFinish(of call: Call, in line: inout Line) {
    guard running === call else { return }
    running = nil
    offerFirst(to: &line)
  }

  /// Sends the calls of registrations that have ended into the line, where each will be skipped and its
  /// payload released. Returns their tethers.
  func dismissEndedCalls(in line: inout Line) -> [Tether] {
    releaseTimedCall(in: &line, if: \.registration.hasEnded)
    var tethers: [Tether] = []
    func keepOthers(of calls: inout Deque<Call>) {
      for _ in 0..<calls.count {
        guard let call = calls.popFirst() else { break }
        guard call.registration.hasEnded else {
          calls.append(call)
          continue
        }
        if call.state == .held { line.add(call) }
        if let tether = call.tether.take() { tethers.append(tether) }
      }
    }
    keepOthers(of: &settled)
    keepOthers(of: &newest)
    offerFirst(to: &line)
    return tethers
  }

  /// Takes a call that doesn't wait for a time.
  private func release(_ call: Call, in line: inout Line) {
    call.move(to: .held)
    if let last = newest.last, last.registration !== call.registration {
      while let call = newest.popFirst() { settled.append(call) }
    } else if settled.isEmpty, let first = newest.first, first.state == .inLine,
      first.firstPlace < line.startedThrough
    {
      // Once the line has passed the place that it stands in for, a call stays. Or it could starve.
      settled.append(first)
      _ = newest.popFirst()
    }
    if let oldest = newest.append(
      call,
      keepingNewest: call.route?.buffering.waitingCallLimit ?? .max
    ), let heir = newest.first {
      if oldest.state == .inLine { heir.firstPlace = oldest.firstPlace }
      replace(oldest, with: heir, in: &line)
    }
    if isAsync { offerFirst(to: &line) } else { line.add(call) }
  }

  private func offerFirst(to line: inout Line) {
    if running == nil, let first, first.state == .held { line.add(first) }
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
    // Posters that have given up must not pile up, so each drop looks at two, and the dropped call ends theirs.
    for offset in 0..<2 where !heir.inheritedWork.isEmpty {
      let index: Int = .init(
        truncatingIfNeeded: (2 * droppedCount.value + Int64(offset))
          % Int64(heir.inheritedWork.count)
      )
      let entry: WorkEntry = heir.inheritedWork[index]
      guard entry.receipt?.isAwaited == false, entry.count === heir.work?.count else { continue }
      heir.inheritedWork.swapAt(index, heir.inheritedWork.count - 1)
      call.inheritedWork.append(heir.inheritedWork.removeLast())
    }
    guard work.receipt != nil || work.count !== heir.work?.count, work.count.enter() else { return }
    heir.inheritedWork.append(work)
    call.work = WorkEntry(count: work.count)
  }
}
