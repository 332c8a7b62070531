import NotifyCore

/// One object's observers: a delegate property that holds many, weakly and in order.
///
/// ```swift
/// let delegates = ObserverList<any PlayerDelegate>()
/// delegates.add(screen)
/// delegates.notify { $0.didPause() }
/// ```
///
/// It takes any protocol, and is `Sendable` when that is. Its diagnostics go to
/// `NotifyCenter.default`.
public final class ObserverList<Observer> {
  private let channel: ProtocolChannel

  /// Creates an empty list.
  public init() { channel = ProtocolChannel() }

  init(_ channel: ProtocolChannel) { self.channel = channel }

  /// How many observers are alive.
  public var count: Int { channel.observers(Observer.self).count }

  /// Whether no observer is alive.
  public var isEmpty: Bool { channel.isEmpty(Observer.self) }

  /// Adds a class instance or an actor, for as long as it lives.
  ///
  /// Adding the same observer twice has no effect, unless the priority differs. The
  /// token is for cancelling early, and need not be kept.
  @discardableResult
  public func add(
    _ observer: Observer,
    priority: NotifyCenter.Priority = .normal,
    fileID: StaticString = #fileID,
    line: UInt = #line
  ) -> ObserverToken {
    channel.add(observer, .init(.protocolObserver, nil, priority, fileID, line))
  }

  /// Removes `observer`, if it is in the list.
  public func remove(_ observer: Observer) { channel.remove(observer) }

  /// Calls `call` with each observer, in the caller's own context. A throw ends the round.
  public func notify(_ call: (Observer) throws -> Void) rethrows { try channel.notify(call) }

  /// Awaits `call` for each observer in turn. A throw ends the round.
  @_disfavoredOverload
  public nonisolated(nonsending) func notify(
    _ call: nonisolated(nonsending) (Observer) async throws -> Void
  ) async rethrows {
    try await channel.notifyInTurn(call)
  }
}

extension ObserverList: Sendable where Observer: Sendable {}
