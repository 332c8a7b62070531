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
      line.add(rest)
    }
  }

  /// False if it has no room.
  private func add(_ follower: Registration) -> Bool {
    if followers == nil { followers = ShortList() }
    return ifSome(followers, keptBy: self) { $0.append(follower) } == true
  }
}
