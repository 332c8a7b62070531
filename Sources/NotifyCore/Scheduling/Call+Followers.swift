// One call serves a post's consecutive registrations in a lane, if they need nothing that the first doesn't.
// Only a queue's lane and a task list's own have such followers, since no post looks into those, and no actor
// must be let go of between calls.
//
// Whatever must come between two of them interrupts the call. The rest then become a call of their own.

extension Call {
  var mayHaveFollowers: Bool { registration.traits.contains(.batched) }

  /// Whether its work also stands for followers that have yet to run. A task's work is its run's. Ask on the
  /// thread that runs it.
  var countsWaitingFollowers: Bool { run == nil && followers?.count ?? 0 > 0 }

  /// Before it is queued: makes the same post's next call its follower, and returns true, if that is like it.
  @inline(__always)
  func take(_ next: Registration) -> Bool {
    next.traits.contains(.batched) && mayHaveFollowers
      && next.payloadType == registration.payloadType
      && next.withRoute { $0.lane === lane } == true && add(next)
  }

  /// Only whoever runs the call may take them.
  @inline(__always)
  func takeFollower() -> Registration? { ifSome(followers, keptBy: self) { $0.popFirst() } ?? nil }

  /// Makes `next` and the remaining followers a call of their own, which has this one's place.
  @inline(never)
  func putBack(_ next: Registration, with contents: Contents) {
    let rest: Call = copy(for: next, in: lane, contents, nil)
    rest.followers = followers.take()
    if let run { return run.resume(with: rest) }
    lane.update(thenResting: false) { line in
      (rest.work, rest.place, rest.firstPlace) = (work.take(), place, firstPlace)
      rest.isHastened = isHastened
      line.add(rest)
    }
  }

  /// False if it has no room.
  fileprivate func add(_ follower: Registration) -> Bool {
    if followers == nil { followers = ShortList() }
    return ifSome(followers, keptBy: self) { $0.append(follower) } == true
  }
}

extension Line {
  /// A registration's calls in line that have passed through no mailbox, each apart from any followers or leader.
  /// Ask during a use.
  mutating func separateCalls(of target: Registration) -> [Call] {
    let handler: Recipient = .init(target)
    return waitingCalls.compactMap { call in
      guard call.state == .inLine, call.mailbox == nil, call.run == nil else { return nil }
      guard let followers = call.followers else { return Recipient(call) == handler ? call : nil }
      guard call.registration === target || !followers.allSatisfy({ $0 !== target }) else {
        return nil
      }
      return split(target, from: call)
    }
  }

  private mutating func split(_ target: Registration, from call: Call) -> Call {
    let others: [Registration] = sequence(first: call.registration) { _ in call.takeFollower() }
      .filter { $0 !== target }
    let contents: Call.Contents = call.takeContents()
    let own: Call = call.copy(for: target, in: call.lane, contents, nil)
    let rest: Call? = others.first.map { call.copy(for: $0, in: call.lane, contents, nil) }
    for follower in others.dropFirst() { _ = rest?.add(follower) }
    own.work = call.work.take()
    if let rest, let work = own.work, work.count.enter() {
      rest.work = WorkEntry(
        count: work.count,
        receipt: work.receipt?.enter(nil) == true ? work.receipt : nil
      )
    }
    _ = call.lane.backlog.add()
    withdraw(call)
    for part in [own, rest].compactMap({ $0 }) {
      (part.place, part.firstPlace, part.hasBlock) = (call.place, call.place, call.hasBlock)
      add(part)
    }
    return own
  }
}
