/// One observer of one protocol. Unchecked: as `Registration`.
final class ProtocolRegistration: UniqueRegistration, @unchecked Sendable {
  private let observer: UnretainedExistential

  /// `object` is `observer` itself, and `UnretainedExistential` can hold it.
  init<Observer>(_ observer: Observer, object: AnyObject, _ options: ObserverOptions) {
    self.observer = UnretainedExistential(observer, object: object)
    super.init(.object(ObjectIdentifier(object)), options, owner: object)
  }

  /// Calls `body` with the observer, unless it was removed or is gone.
  ///
  /// A replaced version still counts, since it differs only in priority.
  @inline(__always)
  func withObserver<Observer>(_ body: (Observer) throws -> Void) rethrows {
    guard isActive || current != nil else { return }
    guard isMainBound else { return try withOwner(body) }
    guard let hold = holdOwner() else { return expireIfOrphaned() }
    defer { _fixLifetime(hold) }
    try withOwner(body)
  }

  @inline(__always)
  private func withOwner<Observer>(_ body: (Observer) throws -> Void) rethrows {
    guard let owner else { return expire() }
    try observer.withValue(keeping: owner, body)
  }

  func loadObserver<Observer>() -> Observer? {
    var found: Observer?
    withObserver { (observer: Observer) in found = observer }
    return found
  }
}

extension Registry {
  /// Calls `body` with each live observer of a protocol, as one post.
  @inline(__always)
  func notifyObservers<Observer>(
    on thread: ThreadContext,
    reporter: @autoclosure () -> any Reporter,
    _ body: (Observer) throws -> Void
  ) rethrows {
    let key: TopicKey = .init(protocol: Observer.self)
    guard thread.beginPost(to: key, reporter: reporter()) else { return }
    defer { finishPost(on: thread) }
    var list: BorrowedList<Registration> = borrowUnfiltered(key, on: thread)
    _ = try list.advance { registration in
      try ifInstance(registration, isExactly: ProtocolRegistration.self) {
        try $0.withObserver(body)
      }
      return true
    }
    list.end()
  }
}
