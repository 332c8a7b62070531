// An observation with `unique` replaces the one before it. That one leaves every table, but doesn't end:
// its posts and calls that are under way go on, if the latest in the succession would have had them.

/// The registrations that one owner has made from one source line.
final class Succession: Sendable {
  /// Points to a successor before its predecessor counts as replaced.
  let latest: AtomicReference<Registration> = .init()
  /// Set before one that listens to any sender replaces one that doesn't, or the reverse. They are in
  /// different lists, so a post that races that may find both.
  let spansLists: AtomicFlag = .init(false)
}

extension Registration {
  /// For one whose sender is gone: whether its predecessors' calls wait. It stays until they are made, so that
  /// a removal still finds them.
  var hasInheritedCalls: Bool {
    // Under the registry's lock, the use of one that is not removed can't be the last.
    guard !isRemoved else { return false }
    return whileInUse {
      let whole: Extras? = (extras?.group ?? self).extras
      return whole?.succession != nil && whole?.route?.hasCalls == true
    } == true
  }

  /// Whether a call is still to be made. Ask during a use. It may run the successor's filter.
  @inline(__always)
  func stillWants(_ payload: some Sendable, from sender: SenderKey, _ sticky: StickyTicket?) -> Bool
  {
    !isReplaced || successorWants(payload, from: sender, sticky)
  }

  /// The same, for a queued call, which has no use.
  func stillWants(
    boxed payload: any Sendable,
    from sender: SenderKey,
    _ sticky: StickyTicket?
  ) -> Bool {
    guard beginUse() else { return false }
    defer { endUse() }
    return stillWants(payload, from: sender, sticky)
  }

  @inline(never)
  private func successorWants(
    _ payload: some Sendable,
    from sender: SenderKey,
    _ sticky: StickyTicket?
  ) -> Bool {
    while let latest = extras?.succession?.latest.load() {
      // A debounced call is most often a save, and the old handler's is for the old document.
      guard !traits.contains(.debounced) else { return !latest.hasEnded }
      guard !latest.hasEnded else { break }
      if let answer = latest.whileInUse({ latest.hears(payload, from: sender, sticky) }) {
        return answer
      }
    }
    return false
  }

  private func hears(
    _ payload: some Sendable,
    from sender: SenderKey,
    _ sticky: StickyTicket?
  ) -> Bool {
    guard let extras, senderKey == .none || senderKey == sender else { return false }
    if let sticky, extras.stickyOrder?.hasPassed(sticky) == true { return false }
    if let event = exactly(payload, as: NotifyEvent.self) {
      let member: Registration? = extras.members.first { $0.channel?.key == event.key }
      if let member, member.whileInUse({ member.hears(event, from: sender, sticky) }) == false {
        return false
      }
      if let admission = extras.admission, admission.admit(event, { _ in }) == nil { return false }
    }
    return extras.filter?.accepts(payload) != false
  }
}
