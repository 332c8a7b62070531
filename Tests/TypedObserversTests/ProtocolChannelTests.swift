import TestSupport
import Testing
import TypedObservers

protocol UserObserver: AnyObject, Sendable {
  var label: String { get }
  func nameChanged(to name: String)
  func userLeft()
}

extension UserObserver {
  func userLeft() {}
}

protocol AdminObserver: UserObserver {}

protocol LooseObserver: Sendable {
  var label: String { get }
}

@MainActor protocol ScreenObserver: AnyObject, Sendable {
  func refresh()
}

protocol SyncObserver: Actor {
  func didSync() async throws
}

final class Listener: AdminObserver, LooseObserver {
  let label: String
  let log: Log<String>
  let onDeinit: @Sendable (Listener) -> Void

  init(
    _ label: String,
    _ log: Log<String>,
    onDeinit: @escaping @Sendable (Listener) -> Void = { _ in }
  ) {
    self.label = label
    self.log = log
    self.onDeinit = onDeinit
  }

  deinit { onDeinit(self) }

  func nameChanged(to name: String) { log.add(label + name) }
}

@Suite(.timeLimit(.minutes(2)), .watchdog) struct ProtocolChannelTests {
  let center = NotifyCenter()
  let log = Log<String>()

  var labels: [String] { center.observers(for: UserObserver.self).map(\.label) }

  func addListeners(_ labels: String...) -> [Listener] {
    let listeners = labels.map { Listener($0, log) }
    for listener in listeners { center.addObserver(listener, for: UserObserver.self) }
    return listeners
  }

  @Test func notifyCallsObserversByPriorityThenRegistration() async {
    let (listeners, urgent) = (addListeners("a", "b"), Listener("c", log))
    center.addObserver(urgent, for: UserObserver.self, priority: .high)
    // In an async function, and without `await`.
    center.notify(UserObserver.self) { $0.nameChanged(to: "!") }
    center.notify(UserObserver.self) { $0.userLeft() }
    #expect(log.values == ["c!", "a!", "b!"])
    withExtendedLifetime((listeners, urgent)) {}
  }

  @Test func protocolIdentityIsTheKey() {
    enum Elsewhere {
      protocol UserObserver: AnyObject, Sendable {}
    }
    let (listeners, admin) = (addListeners("user"), Listener("admin", log))
    let events = [center.collect(.all), center.collect("UserObserver"), center.collect("")]
    center.addObserver(admin, for: AdminObserver.self)
    center.notify(UserObserver.self) { $0.nameChanged(to: "") }
    center.notify(AdminObserver.self) { $0.nameChanged(to: "") }
    #expect(log.values == ["user", "admin"])
    #expect(center.observers(for: Elsewhere.UserObserver.self).isEmpty)
    #expect(events.allSatisfy { $0.values.isEmpty })
    withExtendedLifetime((listeners, admin)) {}
  }

  @Test func observersAreHeldWeakly() {
    var listeners = addListeners("a", "b")
    listeners.removeFirst()
    center.notify(UserObserver.self) { $0.nameChanged(to: "") }
    #expect(log.values == ["b"])
    #expect(labels == ["b"])
    withExtendedLifetime(listeners) {}
  }

  @Test func addingTwiceKeepsThePlaceUnlessThePriorityChanged() {
    let listeners = addListeners("a", "b", "c")
    let token = center.addObserver(listeners[0], for: UserObserver.self)
    #expect(labels == ["a", "b", "c"])
    center.addObserver(listeners[0], for: UserObserver.self, priority: .low)
    #expect(labels == ["b", "c", "a"])
    #expect(token.isActive)
    token.cancel()
    #expect(labels == ["b", "c"])
    center.addObserver(listeners[0], for: UserObserver.self)
    token.cancel()
    #expect(labels == ["b", "c", "a"])
    withExtendedLifetime(listeners) {}
  }

  @Test func roundSkipsTheRemovedIgnoresTheNewAndCallsTheMovedOnce() {
    let (listeners, late) = (addListeners("a", "b", "c"), Listener("late", log))
    center.notify(UserObserver.self) {
      $0.nameChanged(to: "")
      center.removeObserver(listeners[1], for: UserObserver.self)
      center.addObserver(listeners[2], for: UserObserver.self, priority: .low)
      center.addObserver(late, for: UserObserver.self)
    }
    #expect(log.values == ["a", "c"])
    #expect(labels == ["a", "late", "c"])
    withExtendedLifetime((listeners, late)) {}
  }

  @Test func removalIsForOneProtocolOrForAll() {
    let listener = addListeners("a")[0]
    center.addObserver(listener, for: AdminObserver.self)
    center.removeObserver(listener, for: UserObserver.self)
    #expect(labels.isEmpty)
    #expect(center.observers(for: AdminObserver.self).count == 1)
    center.removeObserver(listener)
    #expect(center.observers(for: AdminObserver.self).isEmpty)
  }

  @Test func observerMayRemoveItselfAndNotifyInItsDeinit() {
    let listeners = addListeners("a")
    center.addObserver(
      Listener("dying", log) { [center] in
        center.notify(UserObserver.self) { $0.nameChanged(to: "") }
        center.removeObserver($0, for: UserObserver.self)
      },
      for: UserObserver.self
    )
    #expect(log.values == ["a"])
    withExtendedLifetime(listeners) {}
  }

  @Test(.enabled(if: addressesAreReused))
  func newObjectAtADeadObserversAddressRegistersAfresh() throws {
    let stranger = try #require(
      reincarnate(
        { Listener("new", log) },
        register: { center.addObserver($0, for: UserObserver.self) }
      )
    )
    #expect(labels.isEmpty)
    center.addObserver(stranger, for: UserObserver.self)
    #expect(labels == ["new"])
    withExtendedLifetime(stranger) {}
  }

  @Test func throwEndsTheRound() {
    let listeners = addListeners("a", "b")
    for _ in 0..<100 {
      #expect(throws: Failure()) {
        try center.notify(UserObserver.self) {
          $0.nameChanged(to: "")
          throw Failure()
        }
      }
    }
    #expect(log.values == Array(repeating: "a", count: 100))
    withExtendedLifetime(listeners) {}
  }

  @Test func structIsRefusedButAClassOfTheSameProtocolWorks() {
    struct Wrapper: LooseObserver {
      let listener: Listener
      var label: String { "struct" }
    }
    let (diagnostics, listener) = (center.collectDiagnostics(), Listener("class", log))
    #expect(!center.addObserver(Wrapper(listener: listener), for: LooseObserver.self).isActive)
    center.addObserver(listener, for: LooseObserver.self)
    #expect(center.observers(for: LooseObserver.self).map(\.label) == ["class"])
    #expect(diagnostics.values.map(\.kind) == [.invalidArgument])
    #expect(diagnostics.values.first?.description.contains("Wrapper") == true)
    withExtendedLifetime(listener) {}
  }

  @Test func notifyCycleIsCut() async {
    let (listeners, diagnostics) = (addListeners("a"), center.collectDiagnostics())
    @Sendable func recurse() { center.notify(UserObserver.self) { _ in recurse() } }
    await onThread(stackSize: smallStack) { recurse() }
    #expect(diagnostics.values.map(\.topicName) == ["UserObserver"])
    withExtendedLifetime(listeners) {}
  }

  @MainActor @Test func mainActorProtocolIsCalledSynchronously() {
    @MainActor final class Screen: ScreenObserver {
      var refreshes = 0
      func refresh() { refreshes += 1 }
    }
    let screen = Screen()
    center.addObserver(screen, for: ScreenObserver.self)
    center.notify(ScreenObserver.self) { $0.refresh() }
    #expect(screen.refreshes == 1)
  }

  @MainActor @Test func asyncNotifyAwaitsEachInTurnInTheCallersContext() async {
    actor Syncer: SyncObserver {
      let work: @Sendable () async throws -> Void
      init(_ work: @escaping @Sendable () async throws -> Void) { self.work = work }
      func didSync() async throws { try await work() }
    }
    let removed = Syncer { log.add("removed") }
    let syncers = [
      Syncer {
        await onThread { center.removeObserver(removed) }
        log.add("slow")
      },
      removed, Syncer { log.add("quick") }, Syncer { throw Failure() }, Syncer { log.add("never") },
    ]
    for syncer in syncers { center.addObserver(syncer, for: SyncObserver.self) }
    await #expect(throws: Failure()) {
      try await center.notify(SyncObserver.self) {
        MainActor.preconditionIsolated()
        try await $0.didSync()
      }
    }
    #expect(log.values == ["slow", "quick"])
    withExtendedLifetime(syncers) {}
  }

  @Test func notifyRacingPriorityChangesCallsEachObserverOnce() async {
    let (listeners, counts) = (addListeners("a", "b", "c"), Log<Int>())
    await race(3) { index in
      for round in 0..<2000 {
        if index == 0 {
          center.addObserver(
            listeners[round % 3],
            for: UserObserver.self,
            priority: .init(rawValue: round % 2)
          )
        } else {
          var count = 0
          center.notify(UserObserver.self) { _ in count += 1 }
          counts.add(count)
        }
      }
    }
    #expect(Set(counts.values) == [3])
  }

  @MainActor final class Header: ScreenObserver {
    private let probe: Probe
    init(_ log: Log<String>) { probe = Probe(reportingPlaceTo: log) }
    func refresh() {}
  }

  @MainActor @Test func sweepNeverFreesAnObserverThatWasAddedOnTheMainActor() async {
    for _ in 0..<20 {
      var headers = (0..<1000).map { _ in Header(log) }
      for header in headers { center.addObserver(header, for: ScreenObserver.self) }
      blockingOnThread { center.flush(blockingUntil: .now()) }
      // Against the sweep that this has started.
      while headers.popLast() != nil {}
      await center.flush()
    }
    #expect(log.values == Array(repeating: "main", count: 20_000))
  }

  @MainActor @Test func asyncNotifyDoesNotFreeAnObserverThatWasAddedOnTheMainActor() async {
    let header = Holder(Header(log))
    center.addObserver(header.object, for: ScreenObserver.self)
    await Task.detached { [center] in
      await center.notify(ScreenObserver.self) { observer in
        await observer.refresh()
        header.drop()
      }
    }.value
    await center.flush()
    #expect(log.values == ["main"])
  }

  @MainActor @Test func asyncNotifyOnTheMainActorKeepsNoObserverAfterwards() async {
    let header = Holder(Header(log))
    center.addObserver(header.object, for: ScreenObserver.self)
    await center.notify(ScreenObserver.self) { _ in await Task.yield() }
    header.drop()
    #expect(log.values == ["main"])
  }
}
