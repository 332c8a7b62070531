// A post runs exactly one version of a task: the one that is current when its turn comes.

extension Registration {
  /// What this version makes of `event`, if its filter accepts that.
  func acceptedPayload(of event: NotifyEvent, reporter: any Reporter) -> (any Sendable)? {
    func convert<Payload: Sendable>(to _: Payload.Type) -> (any Sendable)? {
      var accepted: (any Sendable)?
      withPayload(of: event, reporter: reporter, origin: nil) { (payload: Payload) in
        if extras?.filter?.accepts(payload) != false { accepted = .some(payload) }
      }
      return accepted
    }
    return whileInUse { convert(to: payloadType) } ?? nil
  }

  /// The version that has replaced this one, with the same payload, or for another type that of `event`.
  func successor(
    taking payload: any Sendable,
    or event: NotifyEvent,
    reporter: any Reporter
  ) -> (task: Registration, payload: any Sendable)? {
    guard !isActive else { return nil }
    var found: (Registration, any Sendable)?
    withCurrentVersion { task in
      let accepted: (any Sendable)? =
        task.payloadType == payloadType
        ? payload : task.acceptedPayload(of: event, reporter: reporter)
      found = accepted.map { (task, $0) }
    }
    return found
  }
}
