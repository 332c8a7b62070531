// A `MainActorTopic`'s filters and keys run on the main actor, but another topic of its name may be posted
// anywhere. Such a post queues a stand-in, which goes on with it on the main actor.

extension Dispatcher {
  /// Returns false if it has queued a stand-in.
  @inline(never)
  func canScreen(
    _ payload: some Sendable,
    for registration: Registration,
    _ post: inout Post
  ) -> Bool {
    let whole: Registration = registration.whole
    guard !post.options.hasStandIn, !post.thread.isOnMainQueue || isBehindStandIn(whole) else {
      return true
    }
    post.submitCall(in: self)
    post.note(.queued, at: registration)
    let kept: KeptCall = .init(with: payload, for: registration, &post, in: self)
    func screen() {
      kept.resume { payload, post in
        post.options.hasStandIn = true
        if !registration.hasEnded { accept(payload, for: registration, &post) }
      }
    }
    let standIn: Call = .init(
      of: whole,
      in: scheduler.mainLane,
      work: enterWork(behind: nil, for: registration, &post),
      Call.Contents(payload: (), center: self, extras: Box(.init(screen: screen))),
      context(for: registration, &post),
      nil,
      route: whole.traits.contains(.hasMailbox) ? whole.route : nil
    )
    standIn.isStandIn = true
    send(standIn, &post)
    return false
  }

  /// Whether a post from the main actor would get into the observer's mailbox ahead of an earlier one.
  private func isBehindStandIn(_ registration: Registration) -> Bool {
    registration.traits.contains(.neverInline) && !isMainLaneEmpty
      && scheduler.mainLane.update(thenResting: false) {
        $0.first(for: Recipient(registration).standIns, through: .max) != nil
      }
  }
}

extension Call {
  /// Takes the place of its post's stand-in, in the line and in the flushes.
  func takeOver(from standIn: Call) {
    (place, firstPlace) = (standIn.place, standIn.place)
    isHastened = standIn.isHastened
    guard let own = work, let other = standIn.work else { return }
    work?.count = other.count
    standIn.work?.count = own.count
  }
}
