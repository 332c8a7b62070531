// A tracer is a hidden registration at the head of its list, so posts of other names pay nothing for it.

extension Dispatcher {
  /// It hears the names of `topic`, whatever that one's options are.
  func addTracer<Payload>(
    of topic: NotifyTopic<Payload>,
    at location: SourceLocation,
    _ handler: @escaping @Sendable (NotifyCenter.TraceEntry) -> Void
  ) -> ObserverToken {
    registry.hasHadTracer.set(true)
    let names: NotifyTopic<NotifyCenter.TraceEntry> = .init(key: topic.key).changingOptions {
      $0.members = topic.options?.value.members.map { GroupMember(key: $0.key) } ?? []
    }
    return addWithExtras(
      Handler(on: .postingThread, handler),
      to: names,
      .init(role: .tracer, location: location)
    )
  }

  /// For a post that has come to a tracer.
  @inline(never)
  func beginTrace(of payload: some Sendable, at first: Registration, _ post: inout Post) {
    guard post.options.tracing == .off, !PostTrace.isSending else { return }
    let keys: [TopicKey] = post.key == NotifyTopic.diagnostics.key ? [post.key] : [post.key, .all]
    let known: [Registration] = registrations(ofAllSenders: keys)
    let tracers: [Registration] = known.filter { $0.role == .tracer }.compactMap { tracer in
      tracer.whileInUse { tracer.whole }
    }
    let event: NotifyEvent = post.event(of: payload)
    let heading: String =
      "#\(tracedPostCount.add(1)) \"\(post.key.name)\" \(post.options.origin)"
      + (event.sender.map { " from \(type(of: $0))" } ?? "")
    let trace: PostTrace = .init(
      of: post.key.name,
      heading: heading,
      for: Set(tracers).sorted { $0.precedes($1) }
    )
    post.options.tracing = .own
    makeContext(for: first, trace: trace, &post)
    guard !post.options.isReplay else { return }
    // The post won't come to these. If it does after all, that is noted over this.
    for observer in known where observer.isActive && observer.role != .tracer {
      observer.whileInUse {
        if let filter = observer.extras?.senderFilter, !filter.matches(event.sender),
          !filter.matches(event.object)
        {
          post.note(.anotherSender, at: observer)
        } else if observer.role == .bridgedEntry {
          post.note(.calledByFoundation, at: observer)
        }
      }
    }
  }

  /// For a post that goes on with what another has left.
  func inherit(_ trace: PostTrace?, for registration: Registration, _ post: inout Post) {
    guard let trace else { return }
    post.options.tracing = .inherited
    makeContext(for: registration, trace: trace, &post)
  }

  /// The tracers that a replay goes to first.
  func tracers(of key: TopicKey) -> [Registration] {
    registry.hasHadTracer.value
      ? registrations(ofAllSenders: [key, .all]).filter { $0.role == .tracer } : []
  }

  /// Whether a name has its relay only for a tracer, which must not make `.all` hear more.
  @inline(never)
  func isRelayedOnlyToTrace(_ key: TopicKey) -> Bool {
    let own: [Registration] = registrations(ofAllSenders: [key]).filter(\.role.isOwnObserver)
    return bridge?.isDistributed == false && !own.isEmpty && own.allSatisfy { $0.role == .tracer }
  }

  private func registrations(ofAllSenders keys: [TopicKey]) -> [Registration] {
    registry.withState { state, _ in
      keys.flatMap { state.channel($0)?.registrationsOfAllSenders ?? [] }
    }
  }
}
