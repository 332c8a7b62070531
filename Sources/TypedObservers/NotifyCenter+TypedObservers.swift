import NotifyCore

extension NotifyCenter {
  /// Registers `observer` for calls through a protocol, for as long as it lives.
  ///
  /// ```swift
  /// center.addObserver(self, for: UserObserver.self)
  /// ```
  ///
  /// Adding the same observer twice has no effect, unless the priority differs.
  ///
  /// - Parameters:
  ///   - observer: A class instance or an actor, held weakly. Any other value is refused with a
  ///     diagnostic.
  ///   - type: The protocol. Its parents and children are other channels.
  ///   - priority: Higher priorities are called first.
  ///   - fileID: The file that `summary` shows.
  ///   - line: The line that `summary` shows.
  /// - Returns: A token for cancelling early. It need not be kept.
  @discardableResult
  public func addObserver<Observer: Sendable>(
    _ observer: Observer,
    for type: Observer.Type,
    priority: Priority = .normal,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) -> ObserverToken {
    ProtocolChannel(of: self).add(observer, .init(.protocolObserver, nil, priority, fileID, line))
  }

  /// Ends the registration of `observer` for one protocol.
  public func removeObserver<Observer: Sendable>(_ observer: Observer, for type: Observer.Type) {
    ProtocolChannel(of: self).remove(observer)
  }

  /// The protocol's live observers, in call order.
  public func observers<Observer: Sendable>(for type: Observer.Type) -> [Observer] {
    ProtocolChannel(of: self).observers(type)
  }

  /// The center's observers of a main-actor protocol, which need not be `Sendable`, as a list.
  ///
  /// ```swift
  /// center.observerList(for: PlayerDelegate.self).add(self)
  /// center.observerList(for: PlayerDelegate.self).notify { $0.didPause() }
  /// ```
  ///
  /// The list is a view, so it need not be kept.
  @MainActor
  public func observerList<Observer>(for type: Observer.Type) -> ObserverList<Observer> {
    ObserverList(ProtocolChannel(of: self, isOnMainActor: true))
  }

  /// Calls `call` with each of the protocol's observers, in the caller's own context.
  ///
  /// ```swift
  /// center.notify(UserObserver.self) { $0.userNameChanged(from: "a", to: "b") }
  /// ```
  ///
  /// A throw ends the round.
  public func notify<Observer: Sendable>(
    _ type: Observer.Type,
    _ call: (Observer) throws -> Void
  ) rethrows {
    try ProtocolChannel(of: self).notify(call)
  }

  /// Awaits `call` for each of the protocol's observers in turn. A throw ends the round.
  @_disfavoredOverload
  public nonisolated(nonsending) func notify<Observer: Sendable>(
    _ type: Observer.Type,
    _ call: nonisolated(nonsending) (Observer) async throws -> Void
  ) async rethrows {
    try await ProtocolChannel(of: self).notifyInTurn(call)
  }
}
