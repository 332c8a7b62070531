extension Dispatcher {
  /// Adds a handler, and replays the topic's last value to it if it is sticky.
  @inline(__always)
  func add<Payload>(
    _ handler: Handler<Payload>,
    to topic: NotifyTopic<Payload>,
    _ options: ObserverOptions
  ) -> ObserverToken {
    let (isOnMainActor, ownership): (Bool, Ownership) = (
      handler.destination.isMainActor, handler.ownership
    )
    guard !options.sender.isSome, !options.isOnce, topic.isPlain, options.role != .bridgedEntry,
      isOnMainActor || handler.destination.isPostingThread, !handler.closure.isAsync
    else { return addWithExtras(handler, to: topic, options) }
    let registration: Registration = .init(
      options,
      taking: Payload.self,
      StoredClosure(handler.closure),
      isOnMainActor: isOnMainActor,
      isPlain: true,
      extras: nil
    )
    guard registry.add(registration, to: topic.key, ownership) else {
      _ = canHoldWeakly(ownership.owner.value, as: "an owner", topic.key, options.location)
      return ObserverToken()
    }
    return ObserverToken(consume registration)
  }

  @inline(never)
  func addWithExtras<Payload>(
    _ handler: Handler<Payload>,
    to topic: NotifyTopic<Payload>,
    _ options: ObserverOptions,
    gauge: BufferGauge? = nil
  ) -> ObserverToken {
    guard accepts(handler, topic, options) else { return ObserverToken() }
    var plan: RegistrationPlan<Payload> = .init(for: handler, topic, options, in: scheduler)
    plan.gauge = gauge
    guard topic.stickyPartCount > 0, !options.sender.isSome, !options.skipsReplay else {
      return ObserverToken(add(plan))
    }
    // No post may overtake the replay. On the main actor, the replay counts as begun before the observer is
    // added. Elsewhere it holds the turnstile from then on.
    let isInlineOnMainActor: Bool = plan.mayRunInlineOnMainActor && MainQueue.isCurrent
    let start: ReplayStart? = isInlineOnMainActor ? beginReplayOnMainActor() : nil
    var (stickyParts, takeTurn): ([Registration.Part], (() -> Void)?) = ([], nil)
    let registration: Registration = add(plan) { registration, parts in
      // Read now: once they are listed, another thread may end them.
      stickyParts = parts.filter { $0.registration.extras?.stickyOrder != nil }
      guard !isInlineOnMainActor else { return }
      takeTurn = registration.extras?.turnstile?.reserve(in: scheduler.work) {
        [self, stickyParts] isLeft in
        // That may be a thread of the center's own, which must not free the main actor's owners.
        let hold: Owner.Hold? = isLeft ? registration.owner?.hold(for: .center) : nil
        replay(to: stickyParts, from: nil)
        _fixLifetime(hold)
      }
    }
    if let takeTurn { takeTurn() } else { replay(to: stickyParts, from: start) }
    _fixLifetime(plan)
    return ObserverToken(registration)
  }

  /// `beforeListing` runs under the lock, with the registration, and with it and its members by topic.
  private func add<Payload>(
    _ plan: RegistrationPlan<Payload>,
    beforeListing: (Registration, [Registration.Part]) -> Void = { _, _ in }
  ) -> Registration {
    let (options, ownership): (ObserverOptions, Ownership) = (plan.options, plan.ownership)
    let (registration, route): (Registration, Route?) = registry.write { state, afterUnlock in
      var replaced: [Registration] = []
      if plan.isUnique, let owner = ownership.owner.value {
        replaced = state.registrations(of: owner, topic: plan.key)
          .filter { $0.role == options.role && $0.location == options.location }
          .filter { $0.extras?.group == nil }
      }
      let predecessor: Registration? = replaced.first {
        !$0.hasEnded && $0.extras?.succession != nil
      }
      let registration: Registration = plan.makeRegistration(succeeding: predecessor)
      let parts: [Registration.Part] =
        [(plan.key, registration)] + plan.makeMembers(of: registration)
      beforeListing(registration, parts)
      let old: [Registration] = replaced + (predecessor?.extras?.members ?? [])
      for (key, part) in parts {
        // In one step where they share a list, so that no post finds both or neither.
        let twin: Registration? = old.first {
          $0.isListed && $0.channel?.matches(key, options.sender.key) == true
        }
        state.add(
          part,
          replacing: twin,
          to: key,
          ownership,
          sender: options.sender.object,
          in: registry,
          afterUnlock: &afterUnlock
        )
      }
      if registration.extras?.succession?.spansLists.value == true { registry.noteMove() }
      for old in replaced {
        state.remove(old, old === predecessor ? .succession : .end, afterUnlock: &afterUnlock)
      }
      return (registration, predecessor == nil ? nil : registration.route)
    }
    route?.takeOver()
    _fixLifetime(plan)
    return registration
  }

  /// Whether the observer could ever be called as asked. If it couldn't, this reports it.
  private func accepts<Payload>(
    _ handler: Handler<Payload>,
    _ topic: NotifyTopic<Payload>,
    _ options: ObserverOptions
  ) -> Bool {
    var misuse: String? = topic.options?.value.refusal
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
