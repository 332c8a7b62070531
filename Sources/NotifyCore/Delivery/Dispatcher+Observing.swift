extension Dispatcher {
  /// Adds a handler, and replays the topic's last value to it if it is sticky.
  @inline(__always)
  func add<Payload>(
    _ handler: Handler<Payload>,
    to topic: NotifyTopic<Payload>,
    _ options: ObserverOptions
  ) -> ObserverToken {
    guard case .synchronous(let closure) = handler.body, !options.sender.isSome, !options.isOnce,
      topic.isPlain,
      options.role != .bridgedEntry,
      handler.isMainBound ? handler.destination.isMainActor : handler.destination.isPostingThread
    else {
      return addRouted(handler, to: topic, options)
    }
    guard canHoldWeakly(closure.owner, as: "an owner", topic.key, options.location) else {
      return ObserverToken()
    }
    let registration: Registration =
      handler.isMainBound
      ? RoutedRegistration(onMainActor: closure, options, scheduler: scheduler)
      : DirectRegistration(closure, options)
    return withExtendedLifetime(closure.owner) { registry.add(registration, to: topic.key) }
  }

  /// Adds one of the package's own handlers, such as a stream's. It applies `latest` and `buffered`
  /// to its own buffer, so they are left out here, and returns what that drops.
  func listen<Payload>(
    to topic: NotifyTopic<Payload>,
    from sender: AnyObject?,
    at location: SourceLocation,
    holding lock: RecursiveLock? = nil,
    _ receive: @escaping @Sendable (Payload) -> Payload?
  ) -> ObserverToken {
    // So that racing sticky values reach the buffer in the order that they were admitted.
    let lock: RecursiveLock? = lock ?? (topic.hasStickyPart ? RecursiveLock() : nil)
    let closure: ErasedClosure<Payload> = .init(plain: {
      if let dropped = receive($0) { lock?.releaseAfterUnlock(dropped) }
    })
    return addRouted(
      Handler(.synchronous(closure), at: .postingThread),
      to: topic.withoutOwnBuffer,
      ObserverOptions(role: .handler, sender: Sender(object: sender), location: location),
      lock: lock
    )
  }

  @inline(never)
  private func addRouted<Payload>(
    _ handler: Handler<Payload>,
    to topic: NotifyTopic<Payload>,
    _ options: ObserverOptions,
    lock: RecursiveLock? = nil
  ) -> ObserverToken {
    let listener: Listener<Payload> = .init(
      topic: topic,
      handler: handler,
      options: options,
      lock: lock
    )
    guard accepts(listener) else { return ObserverToken() }
    let key: TopicKey = listener.topic.key
    let registration: RoutedRegistration<Payload> = .init(
      listener,
      filter: .matching(listener.options.sender),
      scheduler: scheduler
    )
    if listener.topic.options == nil, registration.gate == nil {
      return withExtendedLifetime(listener.handler.owner) { registry.add(registration, to: key) }
    }
    let members: [MemberRegistration] = makeMembers(of: registration, listener)
    registry.write { state, afterUnlock in
      let replaced: [Registration] =
        listener.topic.options?.value.isUnique == true
        ? state.predecessors(of: registration, key) : []
      // In one step where they share a list, so that no post finds both or neither.
      let twin: Registration? = replaced.first {
        $0.isListed && $0.senderKey == registration.senderKey
      }
      state.add(registration, replacing: twin, to: key, in: registry, afterUnlock: &afterUnlock)
      for old in replaced {
        afterUnlock.releaseLater(old)
        state.remove(old, afterUnlock: &afterUnlock)
      }
      for member in members {
        state.add(member, to: member.member.key, in: registry, afterUnlock: &afterUnlock)
      }
    }
    let token: ObserverToken = .init(registration)
    registration.gate?.replay(key, to: registration, in: self)
    for member in members { member.gate?.replay(member.member.key, to: member, in: self) }
    withExtendedLifetime(listener.handler.owner) {}
    return token
  }

  private func makeMembers<Payload>(
    of registration: Registration,
    _ listener: Listener<Payload>
  ) -> [MemberRegistration] {
    guard let members = listener.topic.options?.value.members, !members.isEmpty,
      let group = registration as? RoutedRegistration<NotifyEvent>
    else { return [] }
    let made: [MemberRegistration] = members.map {
      MemberRegistration($0, of: group, listener.options)
    }
    group.adopt(made)
    return made
  }

  /// Whether the observer could ever be called as asked. If it couldn't, this reports it.
  private func accepts<Payload>(_ listener: Listener<Payload>) -> Bool {
    let (key, location): (TopicKey, SourceLocation) = (
      listener.topic.key, listener.options.location
    )
    var misuse: String? = listener.topic.options?.value.misuse
    if listener.topic.options?.value.isUnique == true, listener.handler.owner == nil {
      misuse =
        ".unique needs an owner, whose earlier observation it replaces. Pass owner:, or leave it out."
    }
    switch listener.options.sender {
    case .none, .value: break
    case .object(let object):
      guard canHoldWeakly(object, as: "a sender", key, location) else { return false }
    case .opaque(let type):
      misuse =
        "No post can match an object of type \(type). Pass a class instance, a type, a Hashable value or nil."
    }
    guard let misuse else {
      return canHoldWeakly(listener.handler.owner, as: "an owner", key, location)
    }
    report(.invalidArgument, key, "The observer at \(location) was not added. \(misuse)")
    return false
  }
}

extension Registry.State {
  /// What the same owner has observed under `key` from the same source line.
  fileprivate func predecessors(of registration: Registration, _ key: TopicKey) -> [Registration] {
    guard let owner = registration.ownerID else { return [] }
    return owners.registrations(of: owner, topic: key).filter {
      $0.role == registration.role && $0.location == registration.location
    }
  }
}

extension AsyncStream.Continuation {
  /// Yields `element`, and returns what the buffer dropped for it.
  func offer(_ element: sending Element) -> Element? {
    if case .dropped(let dropped) = yield(element) { dropped } else { nil }
  }
}

struct Listener<Payload: Sendable> {
  let topic: NotifyTopic<Payload>
  let handler: Handler<Payload>
  let options: ObserverOptions
  /// Held around each call, for the package's own handlers that need one at a time.
  let lock: RecursiveLock?
}
