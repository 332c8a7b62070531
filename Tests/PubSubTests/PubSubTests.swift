import Foundation
import PubSub
import TestSupport
import Testing

final class Member: PubSubParticipant {
  let notifyCenter: NotifyCenter
  let log = Log<String>()
  let onDeinit: @Sendable (Member) -> Void

  init(_ center: NotifyCenter, onDeinit: @escaping @Sendable (Member) -> Void = { _ in }) {
    notifyCenter = center
    self.onDeinit = onDeinit
  }

  deinit { onDeinit(self) }
}

@MainActor private final class Screen: PubSubParticipant {
  let notifyCenter: NotifyCenter
  var shown: [Int] = []

  init(_ center: NotifyCenter) {
    notifyCenter = center
    subscribe(.number) { me, value in me.shown.append(value) }
    subscribeOnce(.number) { me, value in me.shown.append(-value) }
  }
}

private actor Store: PubSubParticipant {
  let notifyCenter: NotifyCenter
  var saved: [Int] = []

  init(_ center: NotifyCenter) { notifyCenter = center }

  func start() {
    subscribe(.number) { me, value in me.saved.append(value) }
    subscribeOnce(.number) { me, value in me.saved.append(-value) }
  }
}

@Suite(.timeLimit(.minutes(2)), .watchdog) struct PubSubTests {
  let center = NotifyCenter()
  let member: Member
  let publisher: Member

  init() { (member, publisher) = (Member(center), Member(center)) }

  @Test func participantIsTheSenderOfEveryFormOfPublish() {
    let events = center.collect(.all)
    publisher.publish("opened")
    publisher.publish("changed", data: [1, 2])
    publisher.publish(.number, 3)
    publisher.publish(.ping)
    #expect(events.values.map(\.description) == ["opened", "changed: [1, 2]", "number: 3", "ping"])
    #expect(events.values.allSatisfy { $0.sender as? Member === publisher })
  }

  @Test func publishedDataReachesTypedSubscribers() {
    member.subscribe(.number) { $0.log.add("\($1)") }
    publisher.publish("number", data: 7)
    #expect(member.log.values == ["7"])
  }

  @Test func oneNameTakesSeveralSubscriptionsAndOnceEndsOnlyItself() {
    member.subscribe("a") { me, _ in me.log.add("first") }
    let second = member.subscribe("a") { me, _ in me.log.add("second") }
    member.subscribeOnce("a", priority: .high) { me, _ in me.log.add("once") }
    publisher.publish("a")
    second.cancel()
    publisher.publish("a")
    #expect(member.log.values == ["once", "first", "second", "first"])
  }

  @Test func unsubscribePicksByNameAndSender() {
    member.subscribe("a") { me, _ in me.log.add("any") }
    member.subscribe("a", from: publisher) { me, _ in me.log.add("publisher") }
    member.subscribe("a", from: member) { me, _ in me.log.add("self") }
    member.subscribe("b") { me, _ in me.log.add("b") }
    func heard() -> [String] {
      publisher.publish("a")
      member.publish("a")
      member.publish("b")
      return member.log.take()
    }
    #expect(heard() == ["any", "publisher", "any", "self", "b"])
    member.unsubscribe("a", from: publisher)
    publisher.unsubscribeAll()
    #expect(heard() == ["any", "any", "self", "b"])
    member.unsubscribe("a")
    #expect(heard() == ["b"])
    member.unsubscribeAll()
    #expect(heard().isEmpty)
  }

  @Test func subscriptionEndsWithAParticipantThatMayPublishInItsDeinit() {
    let events = center.collect("goodbye")
    Member(center) {
      $0.publish("goodbye")
      $0.unsubscribeAll()
    }
    .subscribe("a") { _, _ in }
    #expect(center.observerCount(for: "a") == 0)
    #expect(events.values.map { $0.sender == nil } == [true])
  }

  @MainActor @Test func isolatedParticipantsIgnoreTheDefaultDestination() async {
    let queue = DispatchQueue(label: "stalled")
    queue.suspend()
    defer { queue.resume() }
    center.pubSubDestination = .queue(queue)
    let (screen, store) = (Screen(center), Store(center))
    await store.start()
    publisher.publish(.number, 1)
    #expect(screen.shown == [1, -1])
    await onThread { publisher.publish(.number, 2) }
    await center.flush()
    #expect(screen.shown == [1, -1, 2])
    #expect(await store.saved == [1, -1, 2])
  }

  @Test func defaultDestinationAppliesToLaterSubscriptionsOfItsCenter() async {
    let (queue, stranger) = (OperationQueue(), Member(NotifyCenter()))
    queue.isSuspended = true
    member.subscribe("a") { me, _ in me.log.add("earlier") }
    center.pubSubDestination = .operationQueue(queue)
    member.subscribe("a") { me, _ in me.log.add("later") }
    member.subscribe("a", on: .postingThread) { me, _ in me.log.add("explicit") }
    member.subscribeOnce("a", on: .postingThread) { me, _ in me.log.add("explicit once") }
    center.observe("a", owner: member) { me, _ in me.log.add("observer") }
    stranger.subscribe("a") { me, _ in me.log.add("stranger") }
    publisher.publish("a")
    stranger.publish("a")
    #expect(member.log.take() == ["earlier", "explicit", "explicit once", "observer"])
    #expect(stranger.log.values == ["stranger"])
    queue.isSuspended = false
    await center.flush()
    #expect(member.log.values == ["later"])
  }

  @Test func subscriberGetsAStickyReplay() {
    publisher.publish(.state, 1)
    member.subscribe(.state) { $0.log.add("\($1)") }
    #expect(member.log.values == ["1"])
  }

  @Test func participantWithNoCenterHearsSystemNotifications() throws {
    final class Plain: PubSubParticipant {}
    let (plain, scratch, log) = (Plain(), try ScratchDefaults(), Log<String>())
    plain.subscribe(.named(UserDefaults.didChangeNotification), from: scratch.defaults) {
      log.add($1.name)
    }
    scratch.change()
    #expect(log.values == [UserDefaults.didChangeNotification.rawValue])
    withExtendedLifetime((plain, scratch)) {}
  }

  @Test func optionalCenterCounts() {
    final class Participant: PubSubParticipant {
      let notifyCenter: NotifyCenter?

      init(_ center: NotifyCenter?) { notifyCenter = center }
    }
    func center(of participant: some PubSubParticipant) -> NotifyCenter { participant.notifyCenter }
    let own = NotifyCenter()
    let heard = own.collect(.number)
    Participant(own).publish(.number, 1)
    #expect(heard.values == [1])
    #expect(center(of: Participant(nil)) === NotifyCenter.default)
  }
}
