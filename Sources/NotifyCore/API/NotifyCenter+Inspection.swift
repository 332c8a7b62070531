extension NotifyCenter {
  /// How many observers, tasks, subscriptions and streams listen to this name, from any sender.
  ///
  /// Those whose owner or sender is gone don't count, and observers of ``NotifyTopic/all`` count
  /// only for `.all` itself.
  public func observerCount<Payload>(for topic: NotifyTopic<Payload>) -> Int {
    let registrations: [Registration] = dispatcher.registry.withState { state, _ in
      state.channel(topic.key)?.registrationsOfAllSenders ?? []
    }
    return registrations.count { $0.role != .forward && $0.role != .tracer && $0.isLive }
  }

  /// Who listens to what, for debugging: each topic, then its observations in call order.
  ///
  /// ```text
  /// session.didLogin
  ///   priority 200, task "refresh-token", Shop/Session.swift:31
  ///   priority 0, owner CartScreen, on the main actor, Shop/CartScreen.swift:12
  /// ```
  ///
  /// The text is for people, and its form may change.
  public var summary: String {
    let live: [Registration] = dispatcher.registry.withState { state, _ in state.allRegistrations }
      .filter { $0.role != .tracer && $0.isLive }
    guard !live.isEmpty else { return "No observers." }
    let lines: [String] = Dictionary(grouping: live) { $0.channel?.key }
      .map { (name: $0?.displayName ?? "", observations: $1.sorted { $0.precedes($1) }) }
      .sorted { $0.name < $1.name }
      .flatMap { [$0.name] + $0.observations.map { "  " + $0.summary(in: dispatcher.scheduler) } }
    return lines.map(\.onOneLine).joined(separator: "\n")
  }
}

extension Registration {
  fileprivate func summary(in scheduler: Scheduler) -> String {
    let position: String =
      switch role {
      case .forward: "forwards to Foundation"
      case .bridgedEntry: "in the bridged center"
      default: "priority \(rank)"
      }
    let ownership: String? = owner?.hold(for: .caller).map { hold in
      withExtendedLifetime(hold) { "owner \(type(of: hold.object))" }
    }
    return ([position, ownership] + details(in: scheduler) + ["\(location)"]).compactMap { $0 }
      .joined(separator: ", ")
  }

  private func details(in scheduler: Scheduler) -> [String?] {
    func count(_ number: Int64?, _ what: String) -> String? {
      number.flatMap { $0 > 0 ? "\($0) \(what)" : nil }
    }
    guard beginUse() else { return [] }
    defer { endUse() }
    if let group = extras?.group { return ["part of a group"] + group.details(in: scheduler) }
    let destination: String? = (isOnMainActor ? Destination(.mainActor) : extras?.destination)?
      .summary
    if let task {
      return [
        "task \"\(task.name)\"", destination, task.runningCount.value > 0 ? "running" : nil,
        count(task.queue.backlog.count, "waiting for its list"),
      ]
    }
    let pause: Pause? = isPausable && owner?.isPaused == true ? owner?.pause : nil
    let lane: Lane? = isOnMainActor ? scheduler.mainLane : route?.lane
    return [
      extras?.senderFilter.map { "from \($0.summary)" }, destination,
      traits.contains(.async) ? "async" : nil, traits.contains(.once) ? "once" : nil,
      extras?.filter == nil ? nil : "filtered",
    ] + (route?.mailbox == nil ? [] : extras?.buffering?.value.summary ?? []) + [
      pause.map { "paused with \($0.callCount(of: self)) waiting" },
      count(lane?.backlog.count, "waiting in its line"),
      count(
        (route?.mailbox?.droppedCount.value ?? 0) + (extras?.gauge?.droppedCount.value ?? 0),
        "dropped"
      ),
    ]
  }
}
