import NotifyCore

/// The observers of one protocol in one center: what the center's methods and `ObserverList` share.
struct ProtocolChannel<Observer> {
  let center: NotifyCenter

  private var key: TopicKey { TopicKey(protocol: Observer.self) }

  var observers: [Observer] {
    center.unfilteredObservations(of: key).compactMap(StoredObserver.load)
  }

  func add(
    _ observer: Observer,
    priority: NotifyCenter.Priority,
    fileID: StaticString,
    line: UInt
  ) -> ObserverToken {
    let options: Registration.Options = .init(
      .protocolObserver,
      priority: priority,
      fileID: fileID,
      line: line
    )
    guard let object = classInstance(observer),
      let stored = StoredObserver(observer, object: object)
    else {
      refuse(observer)
      return ObserverToken()
    }
    return center.addUnique(
      UniqueRegistration(.object(ObjectIdentifier(object)), stored, options, owner: object),
      to: key
    )
  }

  func remove(_ observer: Observer) {
    guard let object = classInstance(observer) else { return refuse(observer) }
    center.removeUnique(.object(ObjectIdentifier(object)), of: key)
  }

  @inline(__always)
  func notify(_ call: (Observer) throws -> Void) rethrows {
    try center.post(to: key) { try StoredObserver.with($0, call) }
  }

  nonisolated(nonsending) func notifyInTurn(
    _ call: nonisolated(nonsending) (Observer) async throws -> Void
  ) async rethrows {
    for observation in center.unfilteredObservations(of: key) {
      guard let observer: Observer = StoredObserver.load(observation) else { continue }
      try await call(observer)
      withExtendedLifetime(observer) {}
    }
  }

  private func refuse(_ observer: Observer) {
    center.report(
      .invalidArgument,
      key,
      """
      A value of type \(type(of: observer as Any)) can't be an observer, because observers are \
      held weakly. Pass a class instance or an actor.
      """
    )
  }
}
