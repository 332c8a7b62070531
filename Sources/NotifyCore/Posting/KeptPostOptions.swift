/// What a post that is delivered later needs of its poster. A `postAndWait` waits until it is released.
final class KeptPostOptions {
  private var options: PostOptions
  private let sender: AnyObject?
  private let receipt: Receipt?
  private let taskLocals: [any TaskLocalValue]

  /// `event` is the post's payload, if that is an event, and so has the sender.
  init(_ options: PostOptions, event: NotifyEvent?, in scheduler: Scheduler) {
    (sender, receipt) = (surviving(options.sender.value), options.receipt.value)
    taskLocals = scheduler.currentTaskLocals
    self.options = options
    self.options.sender = .init(sender)
    self.options.priority = options.priority ?? .current
    // The address of a sender that is in its `deinit` may be another's by then.
    if sender == nil, event?.sender == nil { self.options.senderKey = .none }
    _ = receipt?.work.enter()
  }

  deinit { receipt?.work.leave() }

  func withOptions(_ body: (PostOptions) -> Void) {
    taskLocals[...].bindInCallersCode { body(options) }
    _fixLifetime(self)
  }
}
