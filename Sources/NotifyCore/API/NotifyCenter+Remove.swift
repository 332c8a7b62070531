extension NotifyCenter {
  /// Ends everything that `observer` owns in this center: observations, protocol registrations,
  /// tasks and subscriptions. Given a token, it ends that token's observation.
  ///
  /// It is safe in `deinit`, though not needed there.
  public func removeObserver(_ observer: Any) { removeObservations(of: observer) }

  /// Ends the part of an owner's or a token's observations that the other arguments pick.
  /// Nil picks all.
  package func removeObservations(
    of observer: Any,
    role: Registration.Role? = nil,
    topic: TopicKey? = nil,
    sender: Any? = nil
  ) {
    let sender: Sender = .init(sender)
    let senderKey: SenderKey = sender.key
    // Outside the lock: comparing senders may run user code.
    let picked: [Registration] = observations(of: observer, topic: topic, sender: senderKey).filter
    {
      (role == nil || $0.role == role)
        && (!sender.isSome || $0.senderFilter?.matches(sender, key: senderKey) == true)
    }
    registry.write { ledger, aftermath in
      for observation in picked { ledger.remove(observation, aftermath: &aftermath) }
    }
  }

  private func observations(of observer: Any, topic: TopicKey?, sender: SenderKey) -> [Registration]
  {
    switch Sender(observer) {
    case .none:
      return []
    case .object(let object):
      if let token = object as? ObserverToken ?? (object as? FoundationToken)?.token {
        return observations(of: token).filter { topic == nil || $0.channel?.key == topic }
      }
      return registry.withLedger { ledger, _ in
        ledger.observations(of: ObjectIdentifier(object), topic: topic, sender: sender)
      }
    case .value, .opaque:
      report(
        .invalidArgument,
        topic,
        "removeObserver was given a value of type \(type(of: observer)). Pass an owner or a token."
      )
      return []
    }
  }

  private func observations(of token: ObserverToken) -> [Registration] {
    guard let observation = token.observation, !observation.state.hasEnded else { return [] }
    guard observation.channel?.registry === registry else {
      report(
        .invalidArgument,
        observation.channel?.key,
        "removeObserver was given another center's token. Pass it to the center that made it."
      )
      return []
    }
    return [observation]
  }
}
