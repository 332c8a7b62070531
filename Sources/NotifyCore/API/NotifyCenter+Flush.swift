extension NotifyCenter {
  /// Waits until everything posted so far has been handled: on actors, on queues and by background
  /// tasks.
  ///
  /// It doesn't wait for what those handlers post in turn, nor for a stream to be read, and it
  /// goes on waiting if its task is cancelled. Awaited from one of this center's background tasks,
  /// or a `Task` that such a task started, it could wait for itself, so it returns at once with a
  /// diagnostic.
  public func flush() async {
    if let key = JobQueue.topicOfCurrentJob(in: self) {
      return report(
        .invalidArgument,
        key,
        "flush() was awaited from a background task, and would wait for itself. Await it elsewhere."
      )
    }
    for lane in [mainLane] + registry.withLedger({ ledger, _ in ledger.lanes.all }) {
      await lane.flush()
    }
    await bridge?.removals.flush()
  }
}
