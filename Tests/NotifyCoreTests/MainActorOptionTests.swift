import Foundation
import PubSub
import TestSupport
import Testing

private final class Episode: Hashable {
  let id: Int
  let probe: Probe

  init(_ id: Int, _ probe: Probe = Probe()) { (self.id, self.probe) = (id, probe) }

  static func == (left: Episode, right: Episode) -> Bool { left.id == right.id }

  func hash(into hasher: inout Hasher) { hasher.combine(id) }
}

extension MainActorTopic<Episode> {
  fileprivate static let starred = MainActorTopic(name: "starred")
  fileprivate static let played = MainActorTopic(name: "played")
}

extension MainActorTopic<Void> {
  fileprivate static let reload = MainActorTopic(name: "reload")
}

@MainActor private final class Screen: PubSubParticipant {
  let notifyCenter: NotifyCenter
  var hidden = 0

  init(_ center: NotifyCenter) { notifyCenter = center }
}

@MainActor @Suite(.timeLimit(.minutes(2)), .watchdog) struct MainActorOptionTests {
  private let clock = ManualClock()
  let center: NotifyCenter
  let log = Log<Int>()

  init() { center = NotifyCenter(clock: clock) }

  @Test func optionsCombineAndFiltersReadTheMainActorsState() async {
    let screen = Screen(center)
    screen.hidden = 3
    for _ in 0..<2 {
      center.observe(
        .starred.or(.played).filter { $0.id != screen.hidden }.latest.per(\.id).unique,
        owner: log
      ) { $0.add($1.id) }
    }
    for id in [1, 2, 3] { center.post(.starred, Episode(id)) }
    center.post(.played, Episode(1))
    await center.flush()
    #expect(log.values == [2, 1])
  }

  @Test func asyncHandlersAreAwaitedAndTheirErrorsReported() async throws {
    let (owner, screen) = (Episode(10), Screen(center))
    center.observe(.starred, owner: owner) { owner, episode in
      await Task.yield()
      log.add(owner.id + episode.id)
    }
    let token = center.observe(.starred) { _ in
      await Task.yield()
      throw Failure()
    }
    screen.subscribeOnce(.starred) { _, _ in await Task.yield() }
    let report = try await center.postAndWait(.starred, Episode(1), timeout: .seconds(60))
    #expect((report.handledCount, report.failures.count) == (3, 1))
    #expect(log.values == [11])
    withExtendedLifetime((owner, screen, token)) {}
  }

  @Test func voidTopicIsPostedWithNoPayload() async throws {
    let screen = Screen(center)
    screen.subscribe(.reload) { screen, _ in
      await Task.yield()
      screen.hidden += 1
    }
    center.post(.reload)
    screen.publish(.reload)
    try await center.postAndWait(.reload)
    try await center.postAndWait(.reload, timeout: nil)
    #expect(screen.hidden == 4)
  }

  @Test func recordingIsFilledInThePostAndEndsWhenReleased() {
    do {
      let (all, newest) = (center.record(.starred), center.record(.starred.latest.per { $0 }))
      for id in [1, 2, 1] { center.post(.starred, Episode(id)) }
      #expect(all.values.map(\.id) == [1, 2, 1])
      #expect(newest.values.map(\.id) == [2, 1])
    }
    #expect(center.observerCount(for: .starred) == 0)
  }

  @Test func groupIsUnsubscribedAndRefusesAPost() {
    let (screen, diagnostics) = (Screen(center), center.collectDiagnostics())
    screen.subscribe(.starred.or(.played)) { log.add($1.id) }
    screen.publish(.starred.or(.played), Episode(1))
    screen.publish(.played, Episode(2))
    screen.unsubscribe(.starred.or(.played))
    screen.publish(.played, Episode(3))
    #expect(log.values == [2])
    #expect(diagnostics.kinds == [.invalidArgument])
  }

  @Test func payloadsAndKeysThatATimerDropsAreFreedOnTheMainActor() async {
    let (places, freed) = (Log<Bool>(), [Gate(), Gate()])
    center.observe(.starred.throttled(for: .milliseconds(100)).per { $0 }, owner: log) {
      $0.add($1.id)
    }
    for gate in freed {
      let probe = Probe { _ in
        places.add(isOnMainActor)
        gate.open()
      }
      center.post(.starred, Episode(1, probe))
    }
    blockingOnThread { clock.advance(milliseconds: 100) }
    await center.flush()
    blockingOnThread { clock.advance(milliseconds: 100) }
    for gate in freed { await gate.wait() }
    #expect(log.values == [1])
    #expect(places.values == [true, true])
  }

  @Test(arguments: [false, true])
  func postFromElsewhereMeetsTheFilterAndKeyOnTheMainActorAndKeepsItsPlace(isAsync: Bool) async {
    let places = Log<Bool>()
    let topic = MainActorTopic<Int>(name: "number").filter {
      places.add(isOnMainActor)
      return $0 != 2
    }
    if isAsync {
      let keyed = topic.latest.per { value in
        places.add(isOnMainActor)
        return value
      }
      center.observe(keyed, owner: log) { log, value async in log.add(value) }
    } else {
      center.observe(topic, owner: log) { $0.add($1) }
    }
    center.observe(.other, owner: log) { $0.add($1) }
    blockingOnThread {
      for value in 1...2 { center.post(.number, value) }
      center.post(.other, 3)
    }
    center.post(.number, 4)
    await center.flush()
    #expect(log.values == [1, 3, 4])
    #expect(Set(places.values) == [true])
  }

  @Test func flushCoversADebouncedPostFromElsewhereAndTheNewestWins() async {
    let topic = MainActorTopic<Int>(name: "number").filter { $0 > 0 }.debounced(for: .seconds(1))
    center.observe(topic, owner: log) { $0.add($1) }
    blockingOnThread { center.post(.number, 1) }
    center.post(.number, 2)
    await center.flush()
    #expect(log.values.last == 2)
    #expect(log.values == log.values.sorted())
  }

  @Test(arguments: [false, true])
  func postsFromElsewhereAreBoundedOnlyIfNoFilterHasToRunFirst(hasFilter: Bool) async {
    let (freed, topic) = (Log<String>(), MainActorTopic<Probe>(name: "probe"))
    center.observe((hasFilter ? topic.filter { _ in true } : topic).latest, owner: log) { _, _ in }
    blockingOnThread { [center] in
      for _ in 0..<10 { center.post(NotifyTopic(name: "probe"), Probe("freed", log: freed)) }
    }
    #expect(freed.values.count == (hasFilter ? 0 : 9))
    await center.flush()
    #expect(freed.values.count == 10)
  }
}
