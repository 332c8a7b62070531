// A replay is a post of a sticky topic's last value, to one new observer.

extension Dispatcher {
  func replay(_ key: TopicKey, to registration: Registration, opening gate: ReplayGate) {
    gate.open {
      guard let last = stickyValues.value(of: key) else { return }
      replay(last.event, to: registration, PostOptions(stickyVersion: last.version))
    }
  }

  /// Leaves a post that races the replay to the replaying thread. False if it should go ahead.
  @inline(never)
  func leave(
    _ event: NotifyEvent,
    at gate: ReplayGate,
    for registration: Registration,
    _ post: inout Post
  ) -> Bool {
    let version: Int64 = post.options.stickyVersion
    let entry: ReceiptEntry? = post.options.receipt.map(ReceiptEntry.init)
    let (priority, locals): (Urgency, [any TaskLocalValue]) = (
      .current, scheduler.currentTaskLocals
    )
    return gate.leave(isSticky: version != 0) { [self] in
      let options: PostOptions = .init(
        stickyVersion: version,
        receipt: entry?.receipt,
        priority: priority
      )
      locals[...].bindInCallersCode { replay(event, to: registration, options) }
    }
  }

  private func replay(_ event: NotifyEvent, to registration: Registration, _ options: PostOptions) {
    asPost(to: event.key) { _ in deliver(event, to: [registration], options) }
  }
}

/// Has a `postAndWait` wait until it is released.
private final class ReceiptEntry {
  let receipt: Receipt

  init(_ receipt: Receipt) {
    self.receipt = receipt
    _ = receipt.work.enter()
  }

  deinit { receipt.work.leave() }
}
