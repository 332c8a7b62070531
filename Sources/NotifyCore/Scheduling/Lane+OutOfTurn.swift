// What a post or a flush may do with the line of the actor or queue that it is on.

extension Lane {
  /// The place of the last call that has been queued so far.
  var horizon: UInt64 { backlog.count == 0 ? 0 : update(thenResting: false) { $0.lastPlace } }

  /// Whether the owner of `registration` has a call in line.
  func hasCall(forOwnerOf registration: Registration, through horizon: UInt64) -> Bool {
    update(thenResting: false) {
      $0.first(for: Recipient(ownerOf: registration), through: $0.widen(horizon)) != nil
    }
  }

  /// Whether the caller is inside a queued call to the owner of `registration`.
  func isInsideCall(toOwnerOf registration: Registration) -> Bool {
    Call.onStack.contains {
      $0.isInHandler && $0.lane === self
        && Recipient(ownerOf: $0.registration) == Recipient(ownerOf: registration)
    }
  }

  /// Runs the calls that a synchronous handler has in line, ahead of everyone else's.
  func runCalls(of registration: Registration, through horizon: UInt64) {
    let horizon: UInt64 = update(thenResting: false) { $0.widen(horizon) }
    runEarly { line in
      line.first(for: Recipient(registration), through: horizon).map { line.start($0) }
    }
  }

  /// Runs the synchronous calls that are in line now, for as long as `shouldGoOn` holds. It leaves those
  /// that are behind the caller's own call. With `passesAsyncCalls`, it doesn't stop at one of those.
  func runSynchronousCalls(passesAsyncCalls: Bool, while shouldGoOn: () -> Bool) {
    let (horizon, outer): (UInt64, [Call]) = (
      horizon, Call.onStack.filter { $0.blockedLane === self }
    )
    var hasPassed: Bool = false
    runEarly { line in
      while let call = line.first(), call.place <= horizon, shouldGoOn() {
        guard call.needsTask || outer.contains(where: call.isBehind) else {
          return line.start(call)
        }
        guard passesAsyncCalls else { break }
        line.passFirst()
        hasPassed = true
      }
      return nil
    }
    if hasPassed { change { $0.restorePassed() } }
  }

  /// It never rests: the block or task that these calls were waiting for is still to come.
  func runEarly(_ takeNext: (inout Line) -> Call?) {
    while let call = update(thenResting: false, takeNext) {
      earlyCount.add(1)
      call.runHere(isInCallersCode: true)
      call.conclude()
    }
  }
}

extension Call {
  /// A debounced or throttled call is behind no other handler's, since a flush may be what brings it into the line.
  func isBehind(_ running: Call) -> Bool {
    Recipient(self) == Recipient(running)
      || (place > running.place && route?.buffering.isTimed != true)
  }
}
