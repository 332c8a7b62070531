import Foundation

extension NotifyCenter {
  /// Ends everything that `observer` owns in this center: observations, protocol registrations,
  /// tasks and subscriptions. Given a token, it ends that token's observation.
  ///
  /// A bridging center passes the call on, so it also ends the object's selectors in the bridged
  /// center, and takes that center's tokens. It is safe in `deinit`, though not needed there.
  public func removeObserver(_ observer: Any) { removeObserver(observer, name: nil, object: nil) }

  /// Ends what `observer` added with `addObserver` for this name and this object.
  ///
  /// Nil matches any. With both nil, this is ``removeObserver(_:)-(Any)``.
  public func removeObserver(_ observer: Any, name: Notification.Name?, object: Any?) {
    let key: TopicKey? = name.map { TopicKey(name: $0.rawValue) }
    let object: Any? = Sender(object).isSome ? object : nil
    let isPartial: Bool = name != nil || object != nil
    switch Sender(observer) {
    case .none:
      break
    case .object(let token) where FoundationTokens.isToken(token):
      guard let foundation = foundationForToken(key) else { return }
      if let location = FoundationTokens.shared.location(of: token, ifNotIn: foundation) {
        return reportForeignToken(from: location, key)
      }
      FoundationTokens.shared.remove(token, name: name, object: object, from: foundation)
    case .object(let owner):
      removeRegistrations(of: owner, topic: key, sender: object) {
        !isPartial || $0 == .foundationHandler || $0 == .bridgedEntry
      }
      dispatcher.bridge?.foundation.removeObserver(owner, name: name, object: object)
    case .value, .opaque:
      // On Linux, Foundation has typed messages from Swift 6.3.
      #if canImport(Darwin) || compiler(>=6.3)
        if #available(macOS 26, iOS 26, tvOS 26, watchOS 26, visionOS 26, *), !isPartial,
          let token = observer as? NotificationCenter.ObservationToken
        {
          foundationForToken(key)?.removeObserver(token)
          return
        }
      #endif
      dispatcher.report(
        .invalidArgument,
        key,
        "removeObserver was given a value of type \(type(of: observer)). Pass an owner or a token."
      )
    }
  }

  /// Ends the part of an owner's or a token's observations that the other arguments pick.
  /// Nil picks all.
  func removeRegistrations(
    of observer: AnyObject,
    topic: TopicKey? = nil,
    sender: Any? = nil,
    where isPicked: (ObserverOptions.Role) -> Bool
  ) {
    // Nil for all of an owner's, which are found and removed in one locked step.
    var candidates: [Registration]?
    if let token = observer as? ObserverToken ?? (observer as? UnbridgedToken)?.token {
      candidates = registrations(of: token).filter { topic == nil || $0.channel?.key == topic }
    } else if sender != nil {
      let senderKey: SenderKey = Sender(sender).key
      candidates = dispatcher.registry.withState { state, _ in
        state.registrations(of: observer, topic: topic, sender: senderKey)
      }
    }
    // Outside the lock: comparing senders may run user code.
    if sender != nil { candidates?.removeAll { !isPicked($0.role) || !$0.listens(to: sender) } }
    withDispatcher { dispatcher in
      dispatcher.registry.write { state, afterUnlock in
        (candidates ?? state.registrations(of: observer, topic: topic)).visitEach {
          if isPicked($0.role) { state.remove($0, afterUnlock: &afterUnlock) }
        }
      }
    }
  }

  private func registrations(of token: ObserverToken) -> [Registration] {
    guard let registration = token.registration, !registration.hasEnded else { return [] }
    guard registration.channel?.registry === dispatcher.registry else {
      reportForeignToken(from: registration.location, registration.channel?.key)
      return []
    }
    return [registration]
  }

  /// The center to pass a token of Foundation's to. If there is none, this reports it.
  private func foundationForToken(_ key: TopicKey?) -> NotificationCenter? {
    if let foundation = dispatcher.bridge?.foundation { return foundation }
    dispatcher.report(
      .invalidArgument,
      key,
      """
      removeObserver was given a token of Foundation's, and this center bridges no \
      NotificationCenter. Pass the token to the center that made it.
      """
    )
    return nil
  }

  private func reportForeignToken(from location: SourceLocation, _ key: TopicKey?) {
    dispatcher.report(
      .invalidArgument,
      key,
      """
      removeObserver was given another center's token, from \(location). Pass it to the center that \
      made it.
      """
    )
  }
}

extension Registration {
  fileprivate func listens(to sender: Any?) -> Bool {
    whileInUse { extras?.senderFilter?.matches(sender) == true } == true
  }
}
