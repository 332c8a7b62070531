extension Dispatcher {
  /// Adds a handler, and replays the topic's last value to it if it is sticky.
  @inline(__always)
  func add<Payload>(
    _ handler: Handler<Payload>,
    to topic: NotifyTopic<Payload>,
    _ options: ObserverOptions
  ) -> ObserverToken {
    let isOnMainActor: Bool = handler.destination.isMainActor
    guard case .synchronous(let closure) = handler.body, !options.sender.isSome, !options.isOnce,
      topic.isPlain, options.role != .bridgedEntry,
      isOnMainActor || handler.destination.isPostingThread
    else { return addWithExtras(handler, to: topic, options) }
    guard canHoldWeakly(closure.owner, as: "an owner", topic.key, options.location) else {
      return ObserverToken()
    }
    let registration: Registration = .init(
      options,
      taking: Payload.self,
      StoredClosure(closure),
      isOnMainActor: isOnMainActor,
      extras: nil
    )
    return registry.add(registration, to: topic.key, handler.lifespan(options))
  }

  /// The registration of a handler that is not plain, or of a task.
  func makeRegistration<Payload>(
    of handler: Handler<Payload>,
    for topic: NotifyTopic<Payload>,
    _ options: ObserverOptions,
    task: TaskSettings? = nil
  ) -> Registration {
    let buffering: Buffering = topic.options?.value.buffering ?? .init()
    let extras: Registration.Extras = .init(options, stickyType: topic.stickyType)
    (extras.asyncClosure, extras.coding) = (handler.asyncClosure, topic.coding)
    extras.filter = topic.options?.value.filter.map { ErasedFilter($0.accepts) }
    let isAsync: Bool = extras.asyncClosure != nil
    let needsPool: Bool = buffering.isNeverInline && !isAsync && handler.destination.isPostingThread
    extras.destination = needsPool ? .background : handler.destination
    var lane: Lane? = scheduler.lane(for: extras.destination, owner: handler.owner)
    var traits: Registration.Traits = isAsync ? [.async] : []
    if isAsync || buffering.isNeverInline || (lane != nil && !extras.destination.isMainActor) {
      traits.insert(.neverInline)
    }
    lane = lane ?? task?.lane ?? (isAsync ? Lane(on: .tasks, scheduler.timers) : nil)
    if lane != nil, buffering.waitingCallLimit != nil { traits.insert(.buffered) }
    if extras.destination.isAwaitedQueue { traits.insert(.awaited) }
    if buffering.debounce != nil { traits.insert(.debounced) }
    // A lane takes one call at a time anyway, but no post of one member may overtake the replay of another.
    let isInline: Bool = !traits.contains(.neverInline) && !extras.destination.isMainActor
    if topic.stickyPartCount > 0, isInline || topic.options?.value.members.count ?? 0 > 1 {
      traits.insert(.exclusive)
      if task == nil { extras.turnstile = Turnstile() }
    }

    var closure: StoredClosure = .init()
    if case .synchronous(let erased) = handler.body { closure = StoredClosure(erased) }
    let registration: Registration = .init(
      options,
      taking: Payload.self,
      closure,
      isOnMainActor: extras.destination.isMainActor,
      traits: traits,
      extras: extras
    )
    let isUnique: Bool = topic.options?.value.isUnique == true
    if isUnique { extras.succession = Succession() }
    let needsMailbox: Bool =
      task == nil && (isUnique || !traits.isDisjoint(with: [.async, .buffered]))
    extras.route = lane.map {
      Route(
        to: $0,
        isOwnLane: extras.destination.isBackground || extras.destination.isPostingThread,
        through: needsMailbox ? Mailbox(isAsync: isAsync) : nil,
        buffering,
        hold: buffering.debounce == nil ? nil : handler.owner.map(DebounceHold.of)
      )
    }
    registration.links = task.map { Registration.Links(task: $0) }
    return registration
  }

  @inline(never)
  func addWithExtras<Payload>(
    _ handler: Handler<Payload>,
    to topic: NotifyTopic<Payload>,
    _ options: ObserverOptions,
    gauge: BufferGauge? = nil
  ) -> ObserverToken {
    guard accepts(handler, topic, options) else { return ObserverToken() }
    let registration: Registration = makeRegistration(of: handler, for: topic, options)
    registration.extras?.gauge = gauge
    let members: [(key: TopicKey, registration: Registration)] =
      topic.options?.value.members.map { ($0.key, makeMember($0, of: registration, options)) } ?? []
    registration.extras?.members = members.map(\.registration)
    let (lifespan, token): (Lifespan, ObserverToken) = (
      handler.lifespan(options), ObserverToken(registration)
    )
    defer { _fixLifetime(lifespan) }
    guard topic.stickyPartCount > 0, !options.sender.isSome, !options.skipsReplay else {
      add(registration, with: members, to: topic, lifespan, options)
      return token
    }
    // Read now: once they are added, another thread may end them.
    let stickyParts: [(key: TopicKey, registration: Registration)] =
      ([(topic.key, registration)] + members)
      .filter { $0.1.extras?.stickyOrder != nil }
    // No post may overtake the replay. On the main actor, the replay counts as begun before the observer is
    // added. Elsewhere it holds the turnstile from then on.
    let isInlineOnMainActor: Bool =
      registration.isOnMainActor && !registration.traits.contains(.neverInline)
      && MainQueue.isCurrent
    let start: ReplayStart? = isInlineOnMainActor ? beginReplayOnMainActor() : nil
    var takeTurn: (() -> Void)?
    add(registration, with: members, to: topic, lifespan, options) {
      guard !isInlineOnMainActor else { return }
      takeTurn = registration.extras?.turnstile?.reserve(in: scheduler.work) { [self] isLeft in
        // That may be a thread of the center's own, which must not free the main actor's owners.
        let hold: Owner.Hold? = isLeft ? registration.owner?.hold(for: .center) : nil
        replay(to: stickyParts, from: nil)
        _fixLifetime(hold)
      }
    }
    if let takeTurn { takeTurn() } else { replay(to: stickyParts, from: start) }
    return token
  }

  /// `beforeListing` runs under the lock, once the registration has what it takes over from a predecessor.
  private func add<Payload>(
    _ registration: Registration,
    with members: [(key: TopicKey, registration: Registration)],
    to topic: NotifyTopic<Payload>,
    _ lifespan: Lifespan,
    _ options: ObserverOptions,
    beforeListing: () -> Void = {}
  ) {
    let route: Route? = registry.write { state, afterUnlock in
      var replaced: [Registration] = []
      if topic.options?.value.isUnique == true, let owner = lifespan.owner {
        replaced = state.registrations(of: owner, topic: topic.key)
          .filter { $0.role == options.role && $0.location == options.location }
          .filter { $0.extras?.group == nil }
      }
      let predecessor: Registration? = replaced.first {
        !$0.hasEnded && $0.extras?.succession != nil
      }
      if let predecessor, let extras = registration.extras {
        extras.succession = predecessor.extras?.succession
        if (predecessor.sender != nil) != options.sender.isSome {
          extras.succession?.spansLists.set(true)
        }
        if extras.turnstile != nil, let shared = predecessor.extras?.turnstile {
          extras.turnstile = shared
        }
        afterUnlock.releaseLater(extras.route)
        extras.route = Route.succeeding(predecessor.route, with: registration.route)
      }
      beforeListing()
      let old: [Registration] = replaced + (predecessor?.extras?.members ?? [])
      for (key, part) in [(topic.key, registration)] + members {
        // In one step where they share a list, so that no post finds both or neither.
        let twin: Registration? = old.first {
          $0.isListed && $0.channel?.matches(key, options.sender.key) == true
        }
        state.add(part, replacing: twin, to: key, lifespan, in: registry, afterUnlock: &afterUnlock)
      }
      if registration.extras?.succession?.spansLists.value == true { registry.noteMove() }
      for old in replaced {
        state.remove(old, old === predecessor ? .succession : .end, afterUnlock: &afterUnlock)
      }
      return predecessor == nil ? nil : registration.route
    }
    route?.takeOver()
  }

  private func makeMember(
    _ member: GroupMember,
    of group: Registration,
    _ options: ObserverOptions
  ) -> Registration {
    let extras: Registration.Extras = .init(options, stickyType: member.stickyType)
    _ = group.beginUse()
    (extras.group, extras.admission) = (group, member.admission)
    return Registration(options, taking: NotifyEvent.self, extras: extras)
  }

  /// Whether the observer could ever be called as asked. If it couldn't, this reports it.
  private func accepts<Payload>(
    _ handler: Handler<Payload>,
    _ topic: NotifyTopic<Payload>,
    _ options: ObserverOptions
  ) -> Bool {
    var misuse: String? = topic.options?.value.misuse
    if topic.options?.value.isUnique == true, handler.owner == nil {
      misuse =
        ".unique needs an owner, whose earlier observation it replaces. Pass owner:, or leave it out."
    }
    if case .opaque(let type) = options.sender {
      misuse =
        "No post can match an object of type \(type). Pass a class instance, a type, a Hashable value or nil."
    }
    guard let misuse else {
      return canHoldWeakly(options.sender.object, as: "a sender", topic.key, options.location)
        && canHoldWeakly(handler.owner, as: "an owner", topic.key, options.location)
    }
    report(
      .invalidArgument,
      topic.key,
      "The observer at \(options.location) was not added. \(misuse)"
    )
    return false
  }
}

extension Registration.Extras {
  fileprivate convenience init(_ options: ObserverOptions, stickyType: (any Sendable.Type)?) {
    self.init()
    senderFilter = .matching(options.sender)
    stickyOrder = stickyType.map(StickyOrder.init)
  }
}
