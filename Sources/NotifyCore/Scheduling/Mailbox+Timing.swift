// When a debounced or throttled call may go on. A compartment has one timed call at most, which is due when
// its pause has ended, and so has the interval since the call before it.

extension Mailbox {
  func time(_ call: Call, in compartment: Compartment, _ line: inout Line) {
    if let timed = compartment.timed {
      if let limit = timed.timing?.limit { call.timing?.limit = limit }
      replace(timed, with: call, in: &line)
    } else if call.timing == nil, compartment.endOfInterval <= call.lane.timers.now,
      !mustWait(compartment, in: line)
    {
      return makeDue(call, from: compartment, in: &line)
    }
    call.move(to: .timed)
    compartment.timed = call
    review(compartment, in: &line)
    // A flush that began before the call was timed has missed it, and yet waits for it. The lane is listed
    // first, so that a later one can't.
    line.timetable.updateAlarm(of: call.lane)
    if call.isFlushed { line.releaseTimedCalls(where: \.isFlushed) }
  }

  /// The time has come for which `compartment` was booked.
  func keepBooking(of compartment: Compartment, in line: inout Line) {
    guard let call = compartment.timed else { return forgetIfIdle(compartment, in: &line) }
    guard call.route?.buffering.throttle == nil || !mustWait(compartment, in: line) else {
      // The start of the call ahead of it begins the next interval.
      return line.timetable.book(compartment, of: self, at: .max)
    }
    compartment.timed = nil
    makeDue(call, from: compartment, in: &line)
  }

  /// Ahead of its time. A throttled call that was due already is still made.
  func releaseTimedCall(of compartment: Compartment, in line: inout Line) {
    guard let call = compartment.timed.take() else { return }
    if call.route?.buffering.throttle != nil { compartment.settle() }
    makeDue(call, from: compartment, in: &line)
  }

  /// For a call that was sent ahead before it came here. It replaces none, and none replaces it.
  func hasten(_ call: Call, in compartment: Compartment, _ line: inout Line) {
    releaseTimedCall(of: compartment, in: &line)
    compartment.settle()
    makeDue(call, from: compartment, in: &line)
    compartment.settle()
  }

  func beginInterval(after call: Call, in compartment: Compartment) {
    guard let interval = call.route?.buffering.throttle else { return }
    compartment.endOfInterval = call.lane.timers.now + interval.nanoseconds
  }

  /// Books the next time at which a compartment needs looking at, or forgets it.
  func review(_ compartment: Compartment, in line: inout Line) {
    guard !compartment.isForgotten else { return }
    guard compartment.timed != nil || (compartment.isKeyed && compartment.endOfInterval > 0) else {
      compartment.booking = nil
      return forgetIfIdle(compartment, in: &line)
    }
    let deadline: UInt64 = max(compartment.timed?.timing?.deadline ?? 0, compartment.endOfInterval)
    line.timetable.book(compartment, of: self, at: deadline)
  }

  private func makeDue(_ call: Call, from compartment: Compartment, in line: inout Line) {
    release(call, from: compartment, in: &line)
    beginInterval(after: call, in: compartment)
    review(compartment, in: &line)
  }

  /// Whether a throttled call would follow one that can't be replaced, with no interval between them.
  private func mustWait(_ compartment: Compartment, in line: borrowing Line) -> Bool {
    compartment.settledCount > 0 || isStarving(compartment, in: line)
  }

  private func forgetIfIdle(_ compartment: Compartment, in line: inout Line) {
    if compartment.isKeyed, !compartment.hasWaitingCalls { forget(compartment, in: &line) }
  }
}

extension Line {
  /// Makes the calls that are due by then go on. When one has waited as long as it may, so do all of its
  /// owner's debounced calls. Returns the routes of those that are in other lanes.
  mutating func releaseTimedCalls(dueBy time: UInt64, in lane: Lane) -> [Route] {
    let due: [Timetable.Entry] = timetable.takeEntries(dueBy: time)
    var holds: [ObjectIdentifier: DebounceHold] = [:]
    for call in due.compactMap(\.compartment.timed) {
      guard let timing = call.timing, timing.limit < timing.endOfPause, let hold = call.route?.hold
      else { continue }
      holds[ObjectIdentifier(hold)] = hold
    }
    let overdue: [Route] = holds.values.flatMap(\.routes)
    let early: [Timetable.Entry] = entries(
      of: overdue.filter { $0.lane === lane }.compactMap(\.mailbox)
    )
    let earlyIDs: Set<ObjectIdentifier> = .init(early.map { ObjectIdentifier($0.compartment) })
    let others: [Timetable.Entry] = due.filter {
      !earlyIDs.contains(ObjectIdentifier($0.compartment))
    }
    for (mailbox, compartment) in (early + others).inPostOrder {
      if earlyIDs.contains(ObjectIdentifier(compartment)) {
        mailbox.releaseTimedCall(of: compartment, in: &self)
      } else {
        mailbox.keepBooking(of: compartment, in: &self)
      }
    }
    return overdue.filter { $0.lane !== lane }
  }

  /// Makes the timed calls of these mailboxes go on now.
  mutating func releaseTimedCalls(of mailboxes: [Mailbox]) { release(entries(of: mailboxes)) }

  mutating func releaseTimedCalls(where isPicked: (Call) -> Bool) {
    release(timetable.entries.filter { $0.compartment.timed.map(isPicked) == true })
  }

  private mutating func release(_ entries: [Timetable.Entry]) {
    for (mailbox, compartment) in entries.inPostOrder {
      mailbox.releaseTimedCall(of: compartment, in: &self)
    }
  }

  /// Those with a timed call.
  private func entries(of mailboxes: [Mailbox]) -> [Timetable.Entry] {
    mailboxes.flatMap { mailbox in
      mailbox.compartments.filter { $0.timed != nil }.map { (mailbox, $0) }
    }
  }
}

extension [Timetable.Entry] {
  fileprivate var inPostOrder: Self {
    sorted { $0.compartment.timed?.place ?? 0 < $1.compartment.timed?.place ?? 0 }
  }
}

extension Call {
  fileprivate var isFlushed: Bool { work?.dependents.contains(where: \.isClosed) == true }
}
