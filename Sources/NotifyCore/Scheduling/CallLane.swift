import Foundation

/// Synchronous calls that wait for one actor or queue.
typealias CallLane = Lane<() -> Void>

extension CallLane {
  /// Adds `call`, and starts a consumer at `place` if there is none.
  ///
  /// A consumer keeps its actor or queue alive. So a lane that is known by an address is never
  /// busy with one object while being fed for another at that address.
  func enqueue(at place: Place, owner: AnyObject? = nil, _ call: @escaping () -> Void) {
    if add(call) { schedule(at: place, owner: owner) }
  }

  /// Runs the calls that are waiting, ahead of the scheduled consumer, which shares the main
  /// actor with the caller. Inside one of those calls, the rest go on waiting. So they do in
  /// a cycle, where their own posts would be refused.
  func catchUpOnMainActor() {
    if !isRunningWork, !CurrentThread.current.pointee.isInCycle { runBatch() }
  }

  private func schedule(at place: Place, owner: AnyObject?) {
    switch place {
    case .mainActor: schedule(on: DispatchQueue.main)
    case .dispatchQueue(let queue): schedule(on: queue)
    case .operationQueue(let queue): schedule(on: queue)
    default:
      let actor: (any Actor)? = place.actor(owner: owner)
      // Detached, so that the poster's task-local values don't reach other posters' calls.
      Task.detached { await self.consume(on: actor) }
    }
  }

  private func schedule(on queue: DispatchQueue) {
    queue.async {
      self.runBatch()
      if !self.finishIfEmpty() { self.schedule(on: queue) }
    }
  }

  private func schedule(on queue: OperationQueue) {
    let operation: BlockOperation = BlockOperation { self.runBatch() }
    // This also runs after `cancelAllOperations`, which so can't strand the lane.
    operation.completionBlock = {
      if !self.finishIfEmpty() { self.schedule(on: queue) }
    }
    queue.addOperation(operation)
  }

  private func consume(on actor: isolated (any Actor)?) async {
    runBatch()
    while !finishIfEmpty() {
      await Task.yield()
      runBatch()
    }
  }

  private func runBatch() {
    startBatch()
    // A call that spins the main run loop can bring a second batch in under the first.
    let wasRunningWork: Bool = isRunningWork
    isRunningWork = true
    while let call = next() { call() }
    isRunningWork = wasRunningWork
  }
}
