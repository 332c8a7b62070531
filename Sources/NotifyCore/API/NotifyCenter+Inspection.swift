extension NotifyCenter {
  /// How many observers, tasks, subscriptions and streams listen to this name, from any sender.
  ///
  /// Those whose owner or sender is gone don't count, and observers of ``NotifyTopic/all`` count
  /// only for `.all` itself.
  public func observerCount<Payload>(for topic: NotifyTopic<Payload>) -> Int {
    let observations: [Registration] = registry.withLedger { ledger, _ in
      guard let topic = ledger.channel(topic.key) else { return [] }
      return ([topic] + topic.senderChannels.values).flatMap(\.seats.observations)
    }
    return observations.count { $0.role != .forward && $0.isLive }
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
    let live: [Registration] = registry.withLedger { ledger, _ in ledger.roster.all }.filter(
      \.isLive
    )
    guard !live.isEmpty else { return "No observers." }
    return Dictionary(grouping: live) { $0.channel?.key }
      .map { (name: $0?.displayName ?? "", observations: $1.sorted { $0.isCalled(before: $1) }) }
      .sorted { $0.name < $1.name }
      .flatMap { [$0.name] + $0.observations.map { "  " + $0.summary } }
      .joined(separator: "\n")
  }
}

extension Registration {
  fileprivate var summary: String {
    let ownership: [String] = owner.map { ["owner \(type(of: $0))"] } ?? []
    return (["priority \(priority.rawValue)"] + ownership + details + ["\(fileID):\(line)"])
      .joined(separator: ", ")
  }
}
