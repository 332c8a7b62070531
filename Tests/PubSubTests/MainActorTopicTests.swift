import Foundation
import PubSub
import TestSupport
import Testing
import TypedObservers

private final class Episode {
  var plays = 0
}

extension MainActorTopic<Episode> {
  fileprivate static let selected = MainActorTopic(name: "selected")
}

extension MainActorTopic<Int> {
  fileprivate static let number = MainActorTopic(name: "another number")
}

@MainActor private protocol PlayerDelegate: AnyObject {
  func didPause()
}

@MainActor private final class Screen: PlayerDelegate, PubSubParticipant {
  let notifyCenter: NotifyCenter
  let probe: Probe
  var pauses = 0

  init(_ center: NotifyCenter, probe: Probe = Probe()) {
    notifyCenter = center
    self.probe = probe
  }

  func didPause() { pauses += 1 }
}

@MainActor @Suite(.timeLimit(.minutes(2)), .watchdog) struct MainActorTopicTests {
  let center = NotifyCenter()
  let log = Log<String>()

  @Test func payloadAndOwnerNeedNotBeSendable() {
    let (episode, owner, sender) = (Episode(), Episode(), Episode())
    center.observe(.selected, owner: owner) { me, episode in
      log.add("owned \(me === owner)")
      episode.plays += 1
    }
    let token = center.observe(.selected, from: sender, priority: .high, once: true) { _ in
      log.add("once")
    }
    center.post(.selected, episode)
    for _ in 0..<2 { center.post(.selected, episode, from: sender) }
    #expect(log.values == ["owned true", "once", "owned true", "owned true"])
    #expect(episode.plays == 3)
    token.cancel()
  }

  @Test func otherObserversHearThePostWithNoData() {
    let forwarding = center.collect(.all)
    let (events, pings) = (
      center.collect("selected"), center.collect(NotifyTopic<Void>(name: "selected"))
    )
    center.addObserver(forName: .init("selected"), object: nil, queue: nil) {
      log.add("\($0.userInfo == nil)")
    }
    center.post(.selected, Episode())
    #expect((events.values + forwarding.values).map { $0.data == nil } == [true, true])
    #expect(pings.values.count == 1)
    #expect(log.values == ["true"])
  }

  @Test func postOfAnotherKindIsHeardIfItsDataFitsAndReportedIfNot() async {
    let diagnostics = center.collectDiagnostics()
    center.observe(MainActorTopic<Int>(name: "number"), owner: log) {
      $0.add("\($1) \(isOnMainActor)")
    }
    blockingOnThread { center.post(.number, 1) }
    center.post(name: .number, object: nil)
    await center.flush()
    #expect(log.values == ["1 true"])
    #expect(diagnostics.values.map { $0.description.contains("expects Int,") } == [true])
  }

  @Test func participantsPublishAndSubscribe() {
    let (screen, episode) = (Screen(center), Episode())
    screen.subscribe(.selected, from: screen) { $1.plays += 1 }
    screen.subscribeOnce(.selected) { $1.plays += 10 }
    for _ in 0..<2 { screen.publish(.selected, episode) }
    #expect(center.observerCount(for: .selected) == 1)
    screen.unsubscribe(.selected)
    screen.publish(.selected, episode)
    #expect(episode.plays == 12)
  }

  @Test func subscriptionsTakeOptionsAndAsyncHandlers() async {
    let screen = Screen(center)
    for _ in 0..<2 { screen.subscribe(.number.latest.unique) { log.add("latest \($1)") } }
    screen.subscribeOnce(.anyOf(.number, .other)) { _, event in
      await Task.yield()
      log.add("async \(event.name) \(isOnMainActor)")
    }
    for value in 1...3 { screen.publish(.number, value) }
    await center.flush()
    #expect(log.values.sorted() == ["async number true", "latest 3"])
    withExtendedLifetime(screen) {}
  }

  @Test func observerListIsAViewOfTheCenter() {
    let screen = Screen(center)
    center.observerList(for: PlayerDelegate.self).add(screen)
    center.observerList(for: PlayerDelegate.self).notify { $0.didPause() }
    #expect(NotifyCenter().observerList(for: PlayerDelegate.self).isEmpty)
    #expect(center.summary.contains(#fileID))
    center.removeObserver(screen)
    center.observerList(for: PlayerDelegate.self).notify { $0.didPause() }
    #expect(screen.pauses == 1)
  }

  @Test func memberThatBothKindsDeclareMeansThePlainTopic() {
    let screen = Screen(center)
    let token = center.observe(.number) { log.add("token \($0)") }
    center.observe(.number, owner: log) { $0.add("owner \($1)") }
    screen.subscribe(.number) { log.add("subscriber \($1)") }
    screen.subscribeOnce(.number) { log.add("once \($1)") }
    #expect(center.observerCount(for: .number) == 4)
    center.post(.number, 1)
    screen.unsubscribe(.number)
    screen.publish(.number, 2)
    #expect(log.values == ["token 1", "owner 1", "subscriber 1", "once 1", "token 2", "owner 2"])
    token.cancel()
  }

  @Test func initializerWithNoTypeStillMeansAPlainTopic() {
    center.observe(.init(name: "number"), owner: log) { (log, value: Int) in log.add("\(value)") }
    let heard = center.collect(.number)
    center.post(.init(name: "number"), 1)
    #expect(heard.values == [1])
    #expect(log.values == ["1"])
  }
}
