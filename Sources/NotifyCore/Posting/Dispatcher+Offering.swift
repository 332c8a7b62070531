// Whether a post is for a registration, of any kind, and as what payload. The caller has a use of the
// registration.

extension Dispatcher {
  /// It calls a plain handler itself, and leaves the others to functions of their own.
  @inline(never)
  func offer<Payload: Sendable>(
    _ payload: Payload,
    to registration: Registration,
    _ post: inout Post
  ) {
    guard post.options.reach == .center || registration.role.isOwnObserver else { return }
    guard registration.isActive else { return offerToSuccessor(payload, of: registration, &post) }
    guard !registration.traits.contains(.fromSender) || admits(payload, to: registration, &post),
      !callIfPlain(registration, with: payload, &post)
    else { return }
    if _slowPath(registration.rank == .max) {
      direct(payload, by: registration, &post)
    } else if registration.payloadType == Payload.self {
      accept(payload, for: registration, &post)
    } else if registration.payloadType == NotifyEvent.self {
      acceptAsEvent(payload, for: registration, &post)
    } else {
      convert(payload, for: registration, &post)
    }
  }

  /// For a registration that decides how a post goes on.
  @inline(never)
  private func direct(_ payload: some Sendable, by registration: Registration, _ post: inout Post) {
    if registration.role == .forward {
      post.options.reach = .forwarded
    } else {
      beginTrace(of: payload, at: registration, &post)
    }
  }

  /// For a caller whose use may be the last, and so may run a `deinit` when it ends.
  func offerInOwnUse(_ payload: some Sendable, to registration: Registration, _ post: inout Post) {
    offer(payload, to: registration, &post)
    post.submitCall(in: self)
  }

  /// Whether the post is from the registration's sender.
  @inline(__always)
  private func admits(
    _ payload: some Sendable,
    to registration: Registration,
    _ post: inout Post
  ) -> Bool {
    // The post came by its sender's address, which two living objects can't share.
    let isLiving: Bool? = registration.place.links.ifSome { links in
      ifSome(links.sender, keptBy: links) { sender in
        guard post.livingSender == ObjectIdentifier(sender) || sender.isOfLivingObject else {
          return false
        }
        post.livingSender = ObjectIdentifier(sender)
        return true
      } == true
    }
    return isLiving == true || matchesValue(of: payload, for: registration, &post)
  }

  /// For a registration that listens to a value, or to an object that is gone.
  @inline(never)
  private func matchesValue(
    of payload: some Sendable,
    for registration: Registration,
    _ post: inout Post
  ) -> Bool {
    post.submitCall(in: self)
    if let filter = registration.extras?.senderFilter, !filter.isForObject {
      return filter.matches(post.event(of: payload).object)
    }
    if !registration.outlastsSender { registry.removeOrphan(registration) }
    return false
  }

  @inline(never)
  func offerToSuccessor(
    _ payload: some Sendable,
    of registration: Registration,
    _ post: inout Post
  ) {
    if registration.versions != nil {
      registration.withCurrentVersion { offerInOwnUse(payload, to: $0, &post) }
    }
  }

  @inline(never)
  private func acceptAsEvent(
    _ payload: some Sendable,
    for registration: Registration,
    _ post: inout Post
  ) {
    acceptConverted(post.event(of: payload), for: registration, &post)
  }

  @inline(never)
  private func convert<Posted: Sendable>(
    _ posted: Posted,
    for registration: Registration,
    _ post: inout Post
  ) {
    post.submitCall(in: self)
    post.note(.notDecoded, at: registration)
    let type: any Sendable.Type = registration.payloadType
    // A task's successor may take another type, and a queued notification needs its event to hold its sender.
    if registration.role == .task || (type == PostedNotification.self && registration.mayBeQueued) {
      _ = post.sharedEvent(of: posted)
    }
    guard Posted.self == PostedNotification.self, registration.decodes else {
      return convert(post.event(of: posted), to: type, for: registration, &post)
    }
    withSameType(posted) { decode($0, to: type, for: registration, &post) }
  }

  @inline(never)
  private func convert<Payload: Sendable>(
    _ event: NotifyEvent,
    to _: Payload.Type,
    for registration: Registration,
    _ post: inout Post
  ) {
    let options: PostOptions = post.options
    registration.withPayload(
      of: event,
      reporter: self,
      origin: options.origin
    ) { (payload: Payload) in
      acceptConverted(payload, for: registration, &post)
    }
  }

  /// The same, with no event unless the decoder skips the post.
  @inline(never)
  private func decode<Payload: Sendable>(
    _ lent: PostedNotification,
    to _: Payload.Type,
    for registration: Registration,
    _ post: inout Post
  ) {
    func accept(_ payload: Payload) { acceptConverted(payload, for: registration, &post) }
    let isDecoded: Bool? = registration.storedExtras.ifSome {
      $0.coding?.decode(lent.notification, accept) == true
    }
    if isDecoded != true { post.event(of: lent).withPayloadDespiteDecoder(accept) }
  }

  @inline(__always)
  private func acceptConverted(
    _ payload: some Sendable,
    for registration: Registration,
    _ post: inout Post
  ) {
    if !callIfPlain(registration, with: payload, &post) {
      accept(payload, for: registration, &post)
    }
  }

  /// `payload` is of the registration's type.
  @inline(never)
  func accept<Payload: Sendable>(
    _ payload: Payload,
    for registration: Registration,
    _ post: inout Post
  ) {
    @inline(__always)
    func accept(_ extras: Registration.Extras) {
      guard
        !registration.traits.contains(.screened) || canScreen(payload, for: registration, &post),
        passesFilter(of: registration, extras, payload, &post),
        isFirstOfSuccession(extras, &post)
      else { return }
      let sticky: StickyTicket? = extras.stickyOrder?.ticket(for: post.options.stickyVersion)
      guard extras.group != nil || extras.admission != nil else {
        return call(registration, with: payload, sticky, &post)
      }
      admit(payload, to: registration, extras, sticky, &post)
    }
    if registration.storedExtras.ifSome(accept) == nil {
      call(registration, with: payload, nil, &post)
    }
  }

  /// Takes what a group's member or a selector has heard through its topic's decoder and filter.
  @inline(never)
  private func admit<Payload: Sendable>(
    _ payload: Payload,
    to registration: Registration,
    _ extras: Registration.Extras,
    _ sticky: StickyTicket?,
    _ post: inout Post
  ) {
    guard let admission = extras.admission else {
      return pass(payload, to: extras.group, sticky, &post)
    }
    post.submitCall(in: self)
    let event: NotifyEvent = .init(wrapping: payload, under: post.key)
    guard !registration.isKnownOrphaned() else { return post.note(.ownerIsGone, at: registration) }
    let options: PostOptions = post.options
    let admitted: NotifyEvent
    switch admission.admit(
      event,
      { reportMismatch($0, at: registration, event.key, options.origin) }
    ) {
    case .admitted(let event): admitted = event
    case .filteredOut: return post.note(.filteredOut, at: registration)
    case .notDecoded: return post.note(.notDecoded, at: registration)
    }
    guard let group = extras.group else { return call(registration, with: event, sticky, &post) }
    guard Payload.self == NotifyEvent.self else { return pass(payload, to: group, sticky, &post) }
    func convert<Decoded: Sendable>(to _: Decoded.Type) {
      group.withPayload(of: admitted, reporter: self, origin: options.origin) {
        (decoded: Decoded) in
        pass(decoded, to: group, sticky, &post)
      }
    }
    post.note(.notDecoded, at: registration)
    convert(to: group.payloadType)
  }

  /// Passes what one topic of a group has heard to the handler of them all.
  private func pass(
    _ payload: some Sendable,
    to group: Registration?,
    _ sticky: StickyTicket?,
    _ post: inout Post
  ) {
    guard let group, group.isActive, let extras = group.extras,
      passesFilter(of: group, extras, payload, &post), isFirstOfSuccession(extras, &post)
    else { return }
    call(group, with: payload, sticky, &post)
  }

  @inline(__always)
  private func isFirstOfSuccession(_ extras: Registration.Extras, _ post: inout Post) -> Bool {
    guard let succession = extras.succession, succession.spansLists.value else { return true }
    return post.isFirstVisit(to: succession)
  }

  /// A dead owner's filter doesn't run.
  @inline(__always)
  private func passesFilter(
    of registration: Registration,
    _ extras: Registration.Extras,
    _ payload: some Sendable,
    _ post: inout Post
  ) -> Bool {
    guard let filter = extras.filter else { return true }
    post.submitCall(in: self)
    if !registration.isKnownOrphaned(), filter.accepts(payload) { return true }
    post.note(registration.isKnownOrphaned() ? .ownerIsGone : .filteredOut, at: registration)
    return false
  }
}
