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
    let isPaused: Bool = whole.isPausable && whole.owner?.isPaused == true
    // Or a post from the main actor would get into a mailbox ahead of an earlier one.
    let isBehindStandIn: Bool =
      whole.extras?.standInCount?.count.value ?? 0 > 0
      && (isPaused || whole.traits.contains(.neverInline))
    guard !post.options.hasStandIn, !post.thread.isOnMainQueue || isBehindStandIn else {
      return true
    }
    post.submitCall(in: self)
    let screening: Screening = .init(for: registration)
    if isPaused, keepPaused(payload, for: whole, nil, screen: screening.run, &post) { return false }
    post.note(.queued, at: registration)
    var contents: Call.Contents = contents(of: payload, for: whole, &post)
    var extras: Call.Contents.Extras = contents.extras?.value ?? .init()
    extras.screen = screening.run
    contents.extras = Box(extras)
    let standIn: Call = .init(
      of: whole,
      in: scheduler.mainLane,
      work: enterWork(behind: nil, for: registration, &post),
      contents,
      context(for: registration, &post),
      nil,
      route: whole.traits.contains(.hasMailbox) ? whole.route : nil
    )
    standIn.isStandIn = true
    send(standIn, &post)
    return false
  }
}

/// What a stand-in has yet to do. It has a use of the registration, and doesn't keep the center.
private final class Screening {
  private let registration: Registration
  private let counter: SharedCounter?
  private let expectation: Mailbox.Expectation?

  init(for registration: Registration) {
    (self.registration, counter) = (registration, registration.whole.extras?.standInCount)
    expectation = .init(for: registration.whole)
    counter?.count.add(1)
    _ = registration.beginUse()
  }

  deinit {
    counter?.count.add(-1)
    registration.endUse()
  }

  func run(as standIn: Call, with contents: Call.Contents) {
    guard let center = contents.center as? Dispatcher else { return }
    guard !registration.hasEnded else { return standIn.traceSkipping(standIn.registration) }
    let (context, payload): (CallContext, any Sendable) = (standIn.context, contents.payload)
    let options: PostOptions = .init(
      senderKey: context.sender,
      receipt: .init(standIn.work?.receipt),
      priority: context.priority,
      hasStandIn: true
    )
    Post.perform(in: center, to: context.key, options, on: .current) { post in
      center.inherit(context.trace, for: registration, &post)
      center.accept(payload, for: registration, &post)
    }
  }
}

extension Call {
  /// Takes the place of its post's stand-in, in the line and in the flushes.
  func takeOver(from standIn: Call) {
    (place, firstPlace, isHastened) = (standIn.place, standIn.place, standIn.isHastened)
    guard let own = work, let other = standIn.work else { return }
    work?.count = other.count
    lane.update(thenResting: false) { _ in standIn.work?.count = own.count }
  }
}
