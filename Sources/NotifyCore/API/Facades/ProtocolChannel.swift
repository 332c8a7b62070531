// What TypedObservers calls.

/// The observers of one protocol: those of a center, or a list of its own.
///
/// It is not generic itself, so that making one needs no type metadata. One value is always used
/// with one `Observer` type.
package struct ProtocolChannel: Sendable {
  /// A registry with no center around it.
  private final class OwnRegistry: Sendable {
    let registry: Registry = .init()

    deinit { registry.removeAll() }

    /// Out of line, where the compiler borrows the registry and doesn't retain it.
    @inline(never)
    func notify<Observer>(_ call: (Observer) throws -> Void) rethrows {
      try registry.notifyObservers(on: .current, reporter: NotifyCenter.default.dispatcher, call)
    }
  }

  private enum Storage {
    case center(Dispatcher)
    /// Made for the first observer, since many lists never get one.
    case own(LazyReference<OwnRegistry>)
  }

  private let storage: Storage
  private var isOnMainActor: Bool = false

  /// With `isOnMainActor`, the observers that this value adds are never freed anywhere else.
  package init(of center: NotifyCenter, isOnMainActor: Bool = false) {
    storage = .center(center.dispatcher)
    self.isOnMainActor = isOnMainActor
  }

  /// A list of its own, whose diagnostics go to the default center.
  package init() { storage = .own(LazyReference()) }

  /// The live observers, in call order.
  package func observers<Observer>(_: Observer.Type) -> [Observer] {
    (registry?.registrations(of: TopicKey(protocol: Observer.self)) ?? []).compactMap {
      $0.loadObserver()
    }
  }

  /// Stops at the first observer that is alive.
  package func isEmpty<Observer>(_: Observer.Type) -> Bool {
    guard let registry else { return true }
    var list: BorrowedList<Registration> = registry.borrowUnfiltered(
      TopicKey(protocol: Observer.self),
      on: .current
    )
    return list.advance { registration in
      registration.current == nil || registration.holdOwner(for: .caller) == nil
    }
  }

  package func add<Observer>(_ observer: Observer, _ options: ObserverOptions) -> ObserverToken {
    let location: SourceLocation = options.location
    guard let object = instance(observer, at: location) else { return ObserverToken() }
    // Asked first, so that a list doesn't touch the default center for nothing.
    guard
      surviving(object) != nil
        || reporter.canHoldWeakly(
          object,
          as: "an observer",
          TopicKey(protocol: Observer.self),
          location
        )
    else { return ObserverToken() }
    let registry: Registry =
      switch storage {
      case .center(let dispatcher): dispatcher.registry
      case .own(let reference): reference.value(orMake: OwnRegistry.init).registry
      }
    let extras: Registration.Extras = .init()
    extras.observer = UnretainedExistential(observer, object: object)
    let added: (current: Registration, replaced: Registration?) = registry.addVersion(
      Registration(options, taking: Never.self, extras: extras),
      as: .object(ObjectIdentifier(object)),
      to: TopicKey(protocol: Observer.self),
      Ownership(owner: object, isOfMainActor: isOnMainActor)
    )
    return ObserverToken(added.current)
  }

  package func remove<Observer>(_ observer: Observer) {
    guard let object = instance(observer) else { return }
    registry?.removeVersions(
      .object(ObjectIdentifier(object)),
      of: TopicKey(protocol: Observer.self)
    )
  }

  package func notify<Observer>(_ call: (Observer) throws -> Void) rethrows {
    // Not through `registry`, whose retain is slow because channels hold it weakly.
    switch storage {
    case .center(let dispatcher):
      try dispatcher.registry.notifyObservers(
        on: dispatcher.threads.current,
        reporter: dispatcher,
        call
      )
    case .own(let reference):
      try reference.value?.notify(call)
    }
  }

  package nonisolated(nonsending) func notifyInTurn<Observer>(
    _ call: nonisolated(nonsending) (Observer) async throws -> Void
  ) async rethrows {
    for registration in registry?.registrations(of: TopicKey(protocol: Observer.self)) ?? [] {
      // Between its awaits, the round may be on any thread.
      defer { if MainQueue.isCurrent { registration.owner?.endSharedHold() } }
      guard let hold = registration.owner?.holdAcrossAwaits() else { continue }
      defer { _fixLifetime(hold) }
      if let observer: Observer = registration.loadObserver() { try await call(observer) }
    }
  }

  private var registry: Registry? {
    switch storage {
    case .center(let dispatcher): dispatcher.registry
    case .own(let reference): reference.value?.registry
    }
  }

  private var reporter: any Reporter {
    if case .center(let dispatcher) = storage {
      dispatcher
    } else {
      NotifyCenter.default.dispatcher
    }
  }

  /// The class instance that `observer` is. Any other value is reported.
  private func instance<Observer>(
    _ observer: Observer,
    at location: SourceLocation? = nil
  ) -> AnyObject? {
    if case .object(let object) = Sender(observer),
      UnretainedExistential.canHold(observer, object: object)
    {
      return object
    }
    reporter.report(
      .invalidArgument,
      TopicKey(protocol: Observer.self),
      """
      A value of type \(type(of: observer as Any))\(location.map { " at \($0)" } ?? "") can't be an \
      observer, because observers are held weakly. Pass a class instance or an actor.
      """
    )
    return nil
  }
}

extension Registry {
  /// Calls `body` with each live observer of a protocol, as one post.
  @inline(__always)
  fileprivate func notifyObservers<Observer>(
    on thread: ThreadContext,
    reporter: @autoclosure () -> any Reporter,
    _ body: (Observer) throws -> Void
  ) rethrows {
    let key: TopicKey = .init(protocol: Observer.self)
    guard thread.counters.depth == 0 || thread.admitsNestedCall(to: key, reporter()) else { return }
    beginPost(on: thread)
    defer { endPost(on: thread) }
    var list: BorrowedList<Registration> = borrowUnfiltered(key, on: thread)
    _ = try list.advance { registration in
      // A replaced version still counts, since it differs only in priority.
      if registration.isActive || registration.current != nil {
        try registration.withObserver(body)
      }
      return true
    }
    list.end()
  }
}

extension Registration {
  fileprivate func loadObserver<Observer>() -> Observer? {
    var found: Observer?
    withCurrentVersion { $0.withObserver { (observer: Observer) in found = observer } }
    return found
  }
}
