/// Keeps posts from overtaking the replay of a sticky value to a new observer.
///
/// The gate is shut from before the observer is added until its replay is over. Posts from other
/// threads can't wait for that, so they leave their event for the replaying thread to deliver.
///
/// Unchecked: `replayingThread` is only compared.
final class ReplayGate: @unchecked Sendable {
  private struct Missed {
    let event: NotifyEvent
    let version: Int64
    var receipt: Receipt?
    var priority: Urgency?
    var taskLocals: [any TaskLocalValue] = []
  }

  /// Bounds the time and memory that registering takes.
  private static var catchUpLimit: Int64 { 1_024 }

  private let scheduler: Scheduler
  private let replayingThread: ThreadContext = .current
  private let missed: Inbox<Missed> = .init(isBusy: true)
  private let missedCount: AtomicCounter = .init()

  init(_ scheduler: Scheduler) { self.scheduler = scheduler }

  /// Whether the observer should hear this post now.
  @inline(__always)
  func admits(_ post: inout Post, to registration: Registration) -> Bool {
    !missed.isBusy || admitsWhileShut(&post, to: registration)
  }

  /// Delivers the last value, then what was posted meanwhile, and opens the gate.
  ///
  /// The observer was added before this reads the value, and a post stores its value before it
  /// looks for observers. So each value comes one way or the other, and its version shows if both.
  func replay(_ key: TopicKey, to registration: Registration, in dispatcher: Dispatcher) {
    func deliver(_ missed: Missed) {
      defer { missed.receipt?.work.leave() }
      guard let thread = dispatcher.beginPost(to: key) else { return }
      BorrowedValue.lend(missed.event) { event in
        let options: PostOptions = .init(
          stickyVersion: missed.version,
          receipt: missed.receipt,
          priority: missed.priority
        )
        var post: Post = .init(event, to: key, options, reporter: dispatcher)
        registration.receive(&post)
      }
      dispatcher.registry.finishPost(on: thread)
    }
    func deliverLastValue() {
      if let last = dispatcher.stickyValues.value(of: key) {
        deliver(Missed(event: last.event, version: last.version))
      }
    }
    deliverLastValue()
    while !missed.becomeIdleIfEmpty() {
      for post in missed.takeAll().reversed() {
        post.taskLocals[...].bind { deliver(post) }
      }
    }
    if missedCount.value > Self.catchUpLimit { deliverLastValue() }
  }

  @inline(never)
  private func admitsWhileShut(_ post: inout Post, to registration: Registration) -> Bool {
    guard replayingThread != .current else { return true }
    let version: Int64 = post.options.stickyVersion
    // Past the limit, a sticky value is left to the replay's last look. Nothing would make up for
    // any other post, so that goes ahead.
    guard missedCount.add(1) <= Self.catchUpLimit else { return version == 0 || !missed.isBusy }
    _ = registration.holdSender(of: &post, asEvent: true)
    let receipt: Receipt? = post.options.receipt
    _ = receipt?.work.enter()
    let left: Missed = .init(
      event: post.event,
      version: version,
      receipt: receipt,
      priority: .current,
      taskLocals: scheduler.currentTaskLocals
    )
    if missed.pushIfBusy(left) {
      return false
    }
    receipt?.work.leave()
    return true
  }
}
