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
  /// For one whose sender is gone: whether calls wait that didn't keep that, its predecessors' or paused ones. It
  /// stays until they are made, so that they are not lost, and a removal still finds them.
  var outlastsSender: Bool {
    // Under the registry's lock, the use of one that is not removed can't be the last.
    guard !isRemoved else { return false }
    return whileInUse {
      (whole.extras?.succession != nil && whole.extras?.route?.hasCalls == true)
        || pausedCalls?.hasCalls(of: whole) == true
    } == true
  }

  /// Whether a call is still to be made. Ask during a use. It may run the successor's filter.
  @inline(__always)
  func stillWants(_ payload: some Sendable, _ origin: @autoclosure () -> CallOrigin) -> Bool {
    !isReplaced || successorWants(payload, origin())
  }

  /// The same, for a queued call, which has no use.
  func stillWants(boxed payload: any Sendable, _ origin: CallOrigin) -> Bool {
    guard beginUse() else { return false }
    defer { endUse() }
    return stillWants(payload, origin)
  }

  @inline(never)
  private func successorWants(_ payload: some Sendable, _ origin: CallOrigin) -> Bool {
    while let latest = extras?.succession?.latest.load() {
      // A debounced call is most often a save, and the old handler's is for the old document.
      guard !traits.contains(.debounced) else { return !latest.hasEnded }
      guard !latest.hasEnded else { break }
      // A paused call doesn't keep its sender, whose address the successor's may have taken.
      if let sender, let other = latest.sender, other !== sender, sender.hold(for: .center) == nil {
        break
      }
      if let answer = latest.whileInUse({ latest.hears(payload, origin) }) { return answer }
    }
    return false
  }

  private func hears(_ payload: some Sendable, _ origin: CallOrigin) -> Bool {
    guard let extras, senderKey == .none || senderKey == origin.sender else { return false }
    if let sticky = origin.sticky, extras.stickyOrder?.hasPassed(sticky) == true { return false }
    if let member = extras.members.first(where: { $0.channel?.key == origin.key }),
      member.whileInUse({ member.hears(payload, origin) }) == false
    {
      return false
    }
    if let admission = extras.admission,
      admission.admit(NotifyEvent(wrapping: payload, under: origin.key), { _ in }).event == nil
    {
      return false
    }
    return extras.filter?.accepts(payload) != false
  }
}

/// What a successor judges its predecessor's call by, beside the payload.
typealias CallOrigin = (key: TopicKey, sender: SenderKey, sticky: StickyTicket?)
