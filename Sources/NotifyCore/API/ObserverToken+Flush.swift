extension ObserverToken {
  /// Makes this observation's waiting calls now, ahead of its owner's others, whether they are debounced,
  /// throttled, paused or queued. It touches no other observation.
  ///
  /// ```swift
  /// func saveNow() { autosave.flush() }
  /// ```
  ///
  /// Synchronous calls that can run on the caller's thread or actor run before this returns. Others go first in
  /// their line. It doesn't wait for a call that is running, and then leaves the next to follow that one.
  public func flush(isolation: isolated (any Actor)? = #isolation) {
    guard let registration, let scheduler = registration.channel?.registry?.scheduler as? Scheduler
    else { return }
    registration.whileInUse { scheduler.hastenCalls(of: registration, on: isolation) }
  }
}
