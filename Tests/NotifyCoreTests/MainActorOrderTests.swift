import Foundation
import NotifyCore
import TestSupport
import Testing

/// When a main-actor post calls a main-actor handler, and when it queues the call.
@MainActor @Suite(.timeLimit(.minutes(2)), .watchdog) struct MainActorOrderTests {
  let center = NotifyCenter()
  let log = Log<String>()
  let first = Probe()
  let second = Probe()

  @Test func postAndObserveRunNoCallOfSomeoneWhoIsNotListening() async {
    center.observe(.other, owner: first) { _, _ in log.add("stranger") }
    center.observe(.number, owner: second) { _, _ in log.add("listener") }
    center.post(.state, 0)
    blockingOnThread { center.post(.other, 0) }
    center.post(.number, 0)
    center.post(.state, 1)
    center.observe(.state, owner: second) { _, _ in log.add("replay") }
    #expect(log.take() == ["listener", "replay"])
    await center.flush()
    #expect(log.values == ["stranger"])
  }

  @Test func blockThatAHandlerSubmitsKeepsItsPlaceAmongThePostsCalls() async {
    for name in ["a", "b"] { center.observe(.number, owner: first) { _, _ in log.add(name) } }
    center.observe(.number, owner: second, on: .postingThread) { [log] _, _ in
      DispatchQueue.main.async { log.add("handler's block") }
    }
    for name in ["c", "d"] { center.observe(.number, owner: first) { _, _ in log.add(name) } }
    blockingOnThread {
      center.post(.number, 0)
      DispatchQueue.main.async { log.add("poster's block") }
    }
    await drainMainQueue()
    #expect(log.values == ["a", "b", "handler's block", "c", "d", "poster's block"])
  }

  @Test func postFromAPropertyObserverDoesNotReenterItsOwner() async {
    struct Cart {
      let center: NotifyCenter
      var items: [String] = [] { didSet { center.post(.state, items.count) } }
    }
    @MainActor final class Store {
      var cart: Cart
      var total = 0
      init(_ center: NotifyCenter) { cart = Cart(center: center) }
    }
    let store = Store(center)
    center.observe(.ping, owner: store) { me, _ in me.total = me.cart.items.count }
    blockingOnThread { center.post(.ping) }
    store.cart.items.append("tea")
    await center.flush()
    #expect(store.total == 1)
  }

  @Test func ownerlessHandlersOfOneFileAreOneRecipient() async {
    let tokens = [
      center.observe(.other, fileID: "A.swift") { _ in log.add("A waiting") },
      center.observe(.other, fileID: "B.swift") { _ in log.add("B waiting") },
      center.observe(.number, fileID: "B.swift") { _ in log.add("B behind") },
      center.observe(.number, fileID: "C.swift") { _ in log.add("C inline") },
    ]
    blockingOnThread { center.post(.other, 0) }
    center.post(.number, 0)
    #expect(log.take() == ["C inline"])
    await center.flush()
    #expect(log.values == ["A waiting", "B waiting", "B behind"])
    withExtendedLifetime(tokens) {}
  }

  @Test func postFromAnotherOwnersWaitingCallKeepsThisOwnersOrder() async {
    center.observe(.other, owner: first) { _, _ in center.post(.number, 2) }
    for topic in [NotifyTopic.other, .number] {
      center.observe(topic, owner: second) { log.add("\($1)") }
    }
    blockingOnThread { center.post(.other, 1) }
    await center.flush()
    #expect(log.values == ["1", "2"])
  }

  @Test(.enabled(if: addressesAreReused))
  func deadOwnersHandlerRunsNoCallOfTheObjectAtItsAddress() async throws {
    let successor = try #require(
      reincarnate({ Probe() }, register: { center.observe(.number, owner: $0) { _, _ in } })
    )
    center.observe(.other, owner: successor) { _, _ in log.add("successor") }
    blockingOnThread { center.post(.other, 0) }
    center.post(.number, 0)
    #expect(log.values.isEmpty)
    await center.flush()
    #expect(log.values == ["successor"])
    withExtendedLifetime(successor) {}
  }

  @Test func cycleInOneWaitingCallCostsNoOtherItsPosts() {
    let (diagnostics, heard) = (center.collectDiagnostics(), center.collect(.other))
    center.observe(.ping, owner: second, on: .postingThread) { _, _ in center.post(.ping) }
    center.observe(.number, owner: first) { _, value in
      if value == 1 { center.post(.ping) } else { center.post(.other, value) }
    }
    blockingOnThread { for value in 1...2 { center.post(.number, value) } }
    center.post(name: .number, object: nil, userInfo: [NotifyEvent.dataKey: 3])
    #expect(heard.values == [2, 3])
    #expect(diagnostics.kinds == [.postCycle])
  }

  @Test func waitingCallKeepsItsPlaceOnTheMainQueue() async {
    center.observe(.number, owner: first) { log.add("call \($1)") }
    blockingOnThread {
      center.post(.number, 1)
      DispatchQueue.main.async { log.add("block") }
      center.post(.number, 2)
    }
    await center.flush()
    #expect(log.values == ["call 1", "block", "call 2"])
  }

  @Test func postFromAPropertyObserverRunsNoQueuedCallOfItsListener() async {
    struct Cart {
      let center: NotifyCenter
      var items: [String] = [] { didSet { center.post(.number, items.count) } }
    }
    @MainActor final class Store {
      var cart: Cart
      init(_ center: NotifyCenter) { cart = Cart(center: center) }
    }
    let store = Store(center)
    center.observe(.number, owner: first) { log.add("count \($1)") }
    center.observe(.ping, owner: first) { _, _ in log.add("prices of \(store.cart.items)") }
    store.cart.items.append("tea")
    blockingOnThread { center.post(.ping) }
    store.cart.items.append("cup")
    #expect(log.take() == ["count 1"])
    await center.flush()
    #expect(log.values == [#"prices of ["tea", "cup"]"#, "count 2"])
  }

  @Test func callThatQueuesTakesThePostsLowerPrioritiesWithIt() async {
    center.observe(.other, owner: first) { _, _ in log.add("earlier") }
    center.observe(.number, priority: .high, owner: second) { _, _ in log.add("higher") }
    center.observe(.number, owner: first) { _, _ in log.add("behind") }
    center.observe(.number, owner: log) { log, _ in log.add("equal") }
    center.observe(.number, priority: .low, owner: second) { _, _ in log.add("lower") }
    blockingOnThread { center.post(.other, 0) }
    center.post(.number, 0)
    #expect(log.take() == ["higher", "equal"])
    await center.flush()
    #expect(log.values == ["earlier", "behind", "lower"])
  }

  @Test(arguments: [false, true])
  func foundationStylePostRunsAHandlerAfterItsOwnQueuedCallsAlone(isBridged: Bool) async {
    let center = isBridged ? NotifyCenter(bridging: NotificationCenter()) : NotifyCenter()
    center.observe(.other, owner: first) { _, _ in log.add("other") }
    center.addObserver(first, name: .number, object: nil) { log.add("\($1.object ?? "")") }
    blockingOnThread {
      center.post(.other, 0)
      center.post(name: .number, object: "queued")
    }
    center.post(name: .number, object: "posted")
    #expect(log.take() == ["queued", "posted"])
    await center.flush()
    #expect(log.values == ["other"])
  }

  @Test func replayQueuesBehindItsOwnersCalls() async {
    center.post(.state, 1)
    center.observe(.other, owner: first) { _, _ in log.add("earlier") }
    blockingOnThread { center.post(.other, 0) }
    center.observe(.state, owner: first) { _, _ in log.add("replay") }
    #expect(log.values.isEmpty)
    await center.flush()
    #expect(log.values == ["earlier", "replay"])
  }

  @Test func cancelledOrTimedCallHoldsUpNoOther() async {
    let token = center.observe(.other, owner: first) { _, _ in log.add("cancelled") }
    center.observe(.other.debounced(for: .seconds(3600)), owner: first) { _, _ in log.add("timed") }
    center.observe(.number, owner: first) { _, _ in log.add("inline") }
    blockingOnThread { center.post(.other, 0) }
    token.cancel()
    center.post(.number, 0)
    #expect(log.take() == ["inline"])
    await center.flush()
    #expect(log.values == ["timed"])
  }
}
