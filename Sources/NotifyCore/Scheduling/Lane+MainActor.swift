// What the main thread may do with the main lane's line, outside the main queue's turn.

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
      $0.lane === self && Recipient(ownerOf: $0.registration) == Recipient(ownerOf: registration)
    }
  }

  /// Runs the calls that a synchronous handler has in line, ahead of everyone else's.
  func runCalls(of registration: Registration, through horizon: UInt64) {
    let horizon: UInt64 = update(thenResting: false) { $0.widen(horizon) }
    runEarly { line in
      line.first(for: Recipient(registration), through: horizon).map { line.start($0) }
    }
  }

  /// Runs the synchronous calls that are in line now, for as long as `shouldGoOn` holds. They pass async
  /// ones, which can't start while the main thread is blocked.
  func runSynchronousCalls(while shouldGoOn: () -> Bool) {
    let horizon: UInt64 = horizon
    var passed: [Call] = []
    runEarly { line in
      while let call = line.first(), call.place <= horizon, shouldGoOn() {
        guard call.needsTask else { return line.start(call) }
        line.passFirst()
        passed.append(call)
      }
      return nil
    }
    if !passed.isEmpty { change { $0.restore(passed) } }
  }

  /// It never rests: the block or task that these calls were waiting for is still to come.
  private func runEarly(_ takeNext: (inout Line) -> Call?) {
    while let call = update(thenResting: false, takeNext) {
      earlyCount.add(1)
      call.runHere(isInCallersCode: true)
      call.conclude()
    }
  }
}
