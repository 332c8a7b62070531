import Foundation
import TestSupport
import Testing

@testable import NotifyCore

@Suite(.timeLimit(.minutes(2)), .watchdog) struct BridgeTests {
  let foundation = NotificationCenter()
  let center: NotifyCenter
  let owner = Probe()

  init() { center = NotifyCenter(bridging: foundation) }

  /// Collects what Foundation's own observers hear.
  func collectInFoundation() -> Log<Notification> {
    let log = Log<Notification>()
    _ = foundation.addObserver(forName: .number, object: nil, queue: nil) { log.add($0) }
    return log
  }

  @Test func foundationPostArrivesWithObjectAndUserInfo() {
    let (events, filtered) = (center.collect("number"), center.collect("number", from: owner))
    foundation.post(name: .number, object: owner, userInfo: ["id": 7])
    foundation.post(name: .number, object: nil)
    #expect(events.values.map { $0.sender as? Probe === owner } == [true, false])
    #expect(filtered.values.map { $0.userInfo?["id"] as? Int } == [7])
  }

  @Test func nameIsBridgedOnlyWhileItHasAnObserver() {
    let everything = center.collect(.all)
    let forwarding = center.forward(.number)
    foundation.post(name: .number, object: 1)
    let tokens = [
      center.observe("number") { _ in }, center.observe("number", from: owner) { _ in },
    ]
    tokens[0].cancel()
    foundation.post(name: .number, object: 2)
    tokens[1].cancel()
    foundation.post(name: .number, object: 3)
    #expect(everything.values.map { $0.sender as? Int } == [2])
    withExtendedLifetime(forwarding) {}
  }

  @Test func nameThatIsObservedAgainHearsEachPostOnce() {
    let heard = Log<Int>()
    for round in 0..<3 {
      let token = center.observe("number") { heard.add($0.sender as? Int ?? -1) }
      foundation.post(name: .number, object: round)
      token.cancel()
      foundation.post(name: .number, object: -1)
    }
    #expect(heard.values == [0, 1, 2])
  }

  @Test func namesThatComeAndGoLeaveFewRelaysBehind() {
    let keeper = center.collect("number")
    for number in 0..<1_000 { center.observe("name \(number)") { _ in }.cancel() }
    let relayCount = center.dispatcher.registry.withState { state, _ in
      (0..<1_000).count { state.channel(TopicKey(name: "name \($0)"))?.relay != nil }
    }
    foundation.post(name: .number, object: nil)
    #expect(relayCount < 100 && keeper.values.count == 1)
  }

  // On Apple's platforms an autorelease pool may keep the relay for a while.
  #if os(Linux)
    @Test func foundationRegistrationEndsWithTheLastObserver() async {
      let token = center.observe("number") { _ in }
      weak var relay: FoundationRelay?
      relay = center.dispatcher.registry.withState { state, _ in
        state.channel(NotifyTopic.number.key)?.relay
      }
      #expect(relay != nil)
      token.cancel()
      await center.flush()
      #expect(relay == nil)
    }
  #endif

  @Test func foundationSpellingsReachBothSidesOnce() {
    let (ours, theirs) = (center.collect("number"), collectInFoundation())
    let forwarding = center.forward(.number)
    struct Opaque {}
    let objects: [Any?] = [nil, owner, "value", Double.nan, Opaque()]
    for object in objects { center.post(name: .number, object: object, userInfo: ["x": Opaque()]) }
    center.post(name: .number, object: nil, userInfo: [:])
    center.post(name: .number, object: nil)
    #expect(ours.values.count == 7)
    #expect(theirs.values.map { $0.userInfo?.count } == [1, 1, 1, 1, 1, 0, nil])
    withExtendedLifetime(forwarding) {}
  }

  @Test func typedPostsReachFoundationOnlyWhileForwarded() {
    let (ours, theirs) = (center.collect(.number), collectInFoundation())
    center.post(.number, 1)
    let tokens = [center.forward(.number), center.forward(.number)]
    center.post(.number, 2, from: owner)
    tokens[0].cancel()
    center.post(NotifyTopic<Int>(name: "number", sticky: true), 3)
    tokens[1].cancel()
    center.post(.number, 4)
    #expect(ours.values == [1, 2, 3, 4])
    #expect(theirs.values.map { $0.userInfo?[NotifyEvent.dataKey] as? Int } == [2, 3])
    #expect(theirs.values.first?.object as? Probe === owner)
  }

  @Test func forwardRefusesWhatItCannotDo() {
    let unbridged = NotifyCenter()
    let diagnostics = [unbridged.collectDiagnostics(), center.collectDiagnostics()]
    #expect(!unbridged.forward(.number).isActive)
    #expect(!center.forward(.all).isActive)
    #expect(diagnostics.flatMap(\.values).map(\.kind) == [.invalidArgument, .invalidArgument])
  }

  // Foundation's order is arbitrary, so many rounds put our relay both before and after.
  @Test(arguments: 0..<20, [false, true])
  func postNestedInAFoundationObserverIsNotTakenForTheEcho(_: Int, nestsThroughUs: Bool) {
    let ours = center.collect(.number)
    let token = foundation.addObserver(forName: .number, object: nil, queue: nil) {
      guard $0.userInfo?[NotifyEvent.dataKey] as? Int == 1 else { return }
      let nested = Notification(name: .number, userInfo: [NotifyEvent.dataKey: 2])
      if nestsThroughUs { center.post(nested) } else { foundation.post(nested) }
    }
    center.post(name: .number, object: nil, userInfo: [NotifyEvent.dataKey: 1])
    #expect(ours.values.sorted() == [1, 2])
    foundation.removeObserver(token)
  }

  @Test func observerAddedInsideASendHearsAnIdenticalNestedPost() {
    let logs = Log<Log<NotifyEvent>>()
    let token = foundation.addObserver(forName: .number, object: nil, queue: nil) { _ in
      guard logs.values.isEmpty else { return }
      logs.add(center.collect("number"))
      foundation.post(name: .number, object: nil)
    }
    center.post(name: .number, object: nil)
    #expect(logs.values.map(\.values.count) == [1])
    foundation.removeObserver(token)
  }

  @Test func twoCentersOnOneFoundationCenterHearEachPostOnce() {
    let second = NotifyCenter(bridging: foundation)
    let forwarding = [center.forward(.number), second.forward(.number)]
    let (logs, theirs) = (
      [center.collect(.number), second.collect(.number)], collectInFoundation()
    )
    center.post(.number, 1)
    second.post(name: .number, object: nil, userInfo: [NotifyEvent.dataKey: 2])
    foundation.post(name: .number, object: nil, userInfo: [NotifyEvent.dataKey: 3])
    #expect(logs.map(\.values) == [[1, 2, 3], [1, 2, 3]])
    #expect(theirs.values.count == 3)
    withExtendedLifetime(forwarding) {}
  }

  @Test func firstObserverRacingTheLastHearsItsPostOnce() async {
    let counts = Log<Int>()
    await race(3) { index in
      for _ in 0..<500 {
        let heard = center.collect("number")
        foundation.post(name: .number, object: index)
        center.removeObserver(heard)
        counts.add(heard.values.count { $0.sender as? Int == index })
      }
    }
    #expect(counts.values == Array(repeating: 1, count: 1500))
  }

  @Test func observerRemovedWhileItsRelayStartsDoesNotDeadlock() async {
    await race(4) { index in
      for _ in 0..<5000 {
        if index == 0 { center.observe("number", owner: owner) { _, _ in } }
        center.removeObserver(owner)
      }
    }
    let heard = center.collect("number")
    foundation.post(name: .number, object: nil)
    #expect(heard.values.count == 1)
  }

  @Test func lastObserverMayEndInADeinitUnderFoundationsLock() {
    let token = foundation.addObserver(forName: .other, object: nil, queue: nil) {
      [ours = center.observe("number") { _ in }] _ in ours.cancel()
    }
    #expect(center.observerCount(for: .number) == 1)
    foundation.removeObserver(token)
    #expect(center.observerCount(for: .number) == 0)
  }
}
