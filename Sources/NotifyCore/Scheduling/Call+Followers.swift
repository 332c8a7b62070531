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
  /// Takes apart each of `calls` that is in line, and serves both these registrations and others.
  mutating func separate(_ calls: [Call], by isOwn: (Registration) -> Bool) {
    for call in calls where call.state == .inLine && call.countsWaitingFollowers {
      let isLeaderOwn: Bool = isOwn(call.registration)
      guard call.followers?.allSatisfy({ isOwn($0) == isLeaderOwn }) == false else { continue }
      let all: [Registration] = Array(
        sequence(first: call.registration) { _ in call.takeFollower() }
      )
      replace(call, withCallsOf: [all.filter(isOwn), all.filter { !isOwn($0) }])
    }
  }

  private mutating func replace(_ call: Call, withCallsOf groups: [[Registration]]) {
    let contents: Call.Contents = call.takeContents()
    var work: WorkEntry? = call.work.take()
    // Each registration counts already, and withdrawing takes one off.
    call.lane.backlog.addUnreported()
    withdraw(call)
    for (index, group) in groups.enumerated() {
      let part: Call = call.copy(for: group[0], in: call.lane, contents, nil)
      for follower in group.dropFirst() { _ = part.add(follower) }
      if index > 0 {
        // The first part is still in line, and so keeps both counts open.
        _ = work?.count.enter()
        if work?.receipt?.enter(nil) == false { work?.receipt = nil }
      }
      (part.work, part.place, part.firstPlace) = (work, call.place, call.place)
      (part.hasBlock, part.isHastened) = (call.hasBlock, call.isHastened)
      add(part)
    }
  }
}
