import NotifyCore

extension NotifyCenter {
  /// Registers `observer` for calls through a protocol, for as long as it lives.
  ///
  /// ```swift
  /// center.addObserver(self, for: UserObserver.self)
  /// ```
  ///
  /// Adding it again is one registration, which keeps its place unless the priority changed.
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
    ProtocolChannel(center: self).add(observer, priority: priority, fileID: fileID, line: line)
  }

  /// Ends the registration of `observer` for one protocol.
  public func removeObserver<Observer: Sendable>(_ observer: Observer, for type: Observer.Type) {
    ProtocolChannel(center: self).remove(observer)
  }

  /// The protocol's live observers, in call order.
  public func observers<Observer: Sendable>(for type: Observer.Type) -> [Observer] {
    ProtocolChannel(center: self).observers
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
    try ProtocolChannel(center: self).notify(call)
  }

  /// Awaits `call` for each of the protocol's observers in turn. A throw ends the round.
  @_disfavoredOverload
  public nonisolated(nonsending) func notify<Observer: Sendable>(
    _ type: Observer.Type,
    _ call: nonisolated(nonsending) (Observer) async throws -> Void
  ) async rethrows {
    try await ProtocolChannel(center: self).notifyInTurn(call)
  }
}
