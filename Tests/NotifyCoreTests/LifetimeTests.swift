import Foundation
import NotifyCore
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2)), .watchdog) struct LifetimeTests {
  let center = NotifyCenter()
  let log = Log<String>()
  let owner = Probe()

  /// A handler whose release adds `name` to the log.
  func watched(_ name: String) -> @Sendable (Int) -> Void {
    { [probe = Probe(name, log: log)] _ in probe.keep() }
  }

  @Test func ownerlessObservationLastsAsLongAsItsToken() {
    var array: [ObserverToken] = []
    var set: Set<ObserverToken> = []
    center.observe(.number) { log.add("array \($0)") }.store(in: &array)
    center.observe(.number) { log.add("set \($0)") }.store(in: &set)
    _ = center.observe(.number) { log.add("dropped \($0)") }
    center.post(.number, 1)
    array.removeAll()
    center.post(.number, 2)
    set.removeAll()
    center.post(.number, 3)
    #expect(log.values == ["array 1", "set 1", "set 2"])
  }

  @Test func ownedObservationLastsAsLongAsItsOwner() {
    let owner = Holder(Probe("owner gone", log: log))
    let token = center.observe(.number, owner: owner.object) { log.add("\($1)") }
    center.post(.number, 1)
    owner.drop()
    #expect(!token.isActive)
    center.post(.number, 2)
    #expect(log.values == ["1", "owner gone"])
  }

  @Test func observationEndsWithItsSender() {
    let sender = Holder(Probe())
    let token = center.observe(.number, from: sender.object) { _ in }
    #expect(center.observerCount(for: .number) == 1)
    sender.drop()
    #expect(!token.isActive)
    #expect(center.observerCount(for: .number) == 0)
  }

  @Test(.enabled(if: addressesAreReused))
  func newObjectAtADeadSendersAddressIsAStranger() throws {
    let stranger = try #require(
      reincarnate(
        { Probe() },
        register: {
          center.observe(.number, from: $0, owner: owner) { log.add("\($1)") }
        }
      )
    )
    let heard = center.collect(.number, from: stranger)
    center.post(.number, 1, from: stranger)
    #expect(log.values.isEmpty)
    #expect(heard.values == [1])
  }

  @Test func ownerIsAliveThroughoutItsHandler() {
    let owner = Holder(Probe("owner gone", log: log))
    center.observe(.ping, owner: owner.object) { _, _ in
      owner.drop()
      log.add("still running")
    }
    center.post(.ping)
    #expect(log.values == ["still running", "owner gone"])
  }

  @Test func overlappingCallsKeepAReleasedOwnerUntilItIsRemoved() async {
    let owner = Holder(Probe("owner gone", log: log))
    center.observe(.number, owner: owner.object) { me, value in
      log.add("\(value)")
      if value == 1 { owner.drop() }
      if value == 3 { center.removeObserver(me) }
      if value < 5 { blockingOnThread { center.post(.number, value + 1) } }
    }
    await onThread { center.post(.number, 1) }
    #expect(log.values == ["1", "2", "3", "owner gone"])
  }

  @Test func senderPostingFromItsDeinitArrivesAsNil() async {
    let inline = center.collect("number")
    let queued = Log<NotifyEvent>()
    center.observe("number", owner: queued, on: .queue(.global())) { $0.add($1) }
    _ = Probe { [center] in
      center.post(.number, 1, from: $0)
      center.post(name: .number, object: $0)
    }
    await center.flush()
    #expect((inline.values + queued.values).map { $0.sender == nil } == [true, true, true, true])
  }

  @Test func objectiveCSenderPostingFromItsDeinitArrivesAsNil() {
    final class Legacy: NSObject {
      var center: NotifyCenter?
      deinit { center?.post(.number, 1, from: self) }
    }
    let events = center.collect("number")
    Legacy().center = center
    #expect(events.values.map { $0.sender == nil } == [true])
  }

  @Test func cancellingReleasesCapturesAtOnceThoughTheTokenIsKept() {
    let others = (0..<20).map { _ in center.observe(.number) { _ in } }
    let token = center.observe(.number, handler: watched("released"))
    center.post(.number, 1)
    token.cancel()
    #expect(log.values == ["released"])
    withExtendedLifetime((others, token)) {}
  }

  @Test func capturesCancelledDuringAPostGoWhenItReturns() {
    let tokens = Log<ObserverToken>()
    tokens.add(
      center.observe(.number) { [probe = Probe("released", log: log)] _ in
        // Snapshots come and go between the post's own and the cancellation.
        for _ in 0..<50 { center.observe(.number) { _ in }.cancel() }
        tokens.take()
        log.add("still running")
        probe.keep()
      }
    )
    center.post(.number, 1)
    #expect(log.values == ["still running", "released"])
  }

  @Test func blockedHandlerPinsOnlyWhatItsPostCanReach() async {
    let (entered, release) = (Gate(), Gate())
    center.observe(.number, owner: owner) { _, _ in
      entered.open()
      release.block()
    }
    let reachable = center.observe(.number, handler: watched("reachable"))
    let elsewhere = center.observe(.other, handler: watched("other topic"))
    async let post: Void = onThread { center.post(.number, 1) }
    await entered.wait()
    reachable.cancel()
    elsewhere.cancel()
    center.observe(.number, handler: watched("added later")).cancel()
    #expect(log.take() == ["other topic", "added later"])
    release.open()
    await post
    #expect(log.values == ["reachable"])
  }

  @Test func spentOnceReleasesItsCapturesWhenThePostReturns() {
    let token = center.observe(.number, once: true, handler: watched("released"))
    center.post(.number, 1)
    #expect(log.values == ["released"])
    withExtendedLifetime(token) {}
  }

  @Test(arguments: [false, true])
  func deadOwnersAndSendersAreReclaimedAsTheCenterIsUsed(byPostsAlone: Bool) async {
    let doomed = Log<Probe>()
    for index in 0..<500 {
      let (object, handler) = (Probe(), watched("released"))
      let topic = NotifyTopic<Int>(name: "unused \(index % 50)")
      doomed.add(object)
      center.observe(
        topic,
        from: index % 2 == 0 ? object : nil,
        owner: index % 2 == 0 ? owner : object
      ) {
        handler($1)
      }
    }
    #expect(log.values.isEmpty)
    doomed.take()
    // No flush: using the center is enough, though the sweep comes later and on another thread.
    await onThread {
      while log.values.count < 500 {
        if byPostsAlone { center.post(.ping) } else { center.observe(.ping) {}.cancel() }
        sched_yield()
      }
    }
    #expect(log.values.count == 500)
  }

  @Test func releasedCenterEndsItsObservations() {
    let center = Holder(NotifyCenter(bridging: NotificationCenter()))
    weak var weakCenter: NotifyCenter?
    weakCenter = center.object
    let token = center.object.observe(.number, on: .queue(.global()), handler: watched("released"))
    center.drop()
    #expect(weakCenter == nil)
    #expect(log.values == ["released"])
    #expect(!token.isActive)
  }

  @Test func threadThatPostedKeepsNothingOfAReleasedCenter() {
    weak var bridged: NotificationCenter?
    do {
      let foundation = NotificationCenter()
      bridged = foundation
      let center = NotifyCenter(bridging: foundation)
      // Not a name, whose Foundation observer would be removed later, in the background.
      let token = center.observe(.all) { _ in }
      // Enough for the thread to keep the center's table for its next post.
      for number in 0..<100 { center.post(.number, number) }
      #expect(bridged != nil)
      withExtendedLifetime((center, token)) {}
    }
    #expect(bridged == nil)
  }

  @Test func capturesDeinitMayCallTheCenter() {
    let heard = center.collect(.other)
    let probe = Holder(
      Probe { [center] _ in
        center.observe(.number) { _ in }.cancel()
        center.post(.other, center.observerCount(for: .number))
      }
    )
    let token = center.observe(.number) { [probe = probe.object] _ in probe.keep() }
    probe.drop()
    token.cancel()
    #expect(heard.values == [0])
  }

  @Test func manyOrphansWhoseCapturesCallTheCenterDoNotRecurse() async {
    let doomed = Log<Probe>()
    for _ in 0..<5000 {
      let (owner, inner) = (Probe(), center.observe(.other) { _ in })
      doomed.add(owner)
      center.observe(.number, owner: owner) { _, _ in inner.cancel() }
    }
    #expect(center.observerCount(for: .other) == 5000)
    doomed.take()
    await onThread(stackSize: smallStack) { center.observe(.ping) {}.cancel() }
    await center.flush()
    #expect(center.observerCount(for: .other) == 0)
  }

  @Test func removeObserverInDeinitReleasesWhatTheOwnerHad() {
    let owner = Holder(Probe { [center] in center.removeObserver($0) })
    // More than one use of the center would sweep.
    let bystanders = (0..<100).map { _ in center.collect(.other) }
    for topic in [NotifyTopic.number, .number, .other] {
      center.observe(topic, owner: owner.object) { [handler = watched("released")] in handler($1) }
    }
    let more = (0..<100).map { _ in center.collect(.other) }
    owner.drop()
    #expect(log.values.count == 3)
    withExtendedLifetime((bystanders, more)) {}
  }

  @Test func removeObserverTakesAnOwnerOrAToken() {
    let token: ObserverToken? = center.observe(.number) { _ in log.add("token") }
    center.observe(.number, owner: owner) { _, _ in log.add("owner") }
    center.observe(.all, owner: owner) { _, _ in log.add("owner") }
    let bystander = center.collect(.number)
    center.removeObserver(owner)
    center.post(.number, 1)
    center.removeObserver(token as Any)
    center.post(.number, 2)
    #expect(log.values == ["token"])
    #expect(bystander.values == [1, 2])
    withExtendedLifetime(token) {}
  }
}
