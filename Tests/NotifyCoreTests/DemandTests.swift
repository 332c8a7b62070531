import Foundation
import TestSupport
import Testing

@testable import NotifyCore

/// The logic behind the Combine publishers, which needs no Combine.
@Suite(.timeLimit(.minutes(2)), .watchdog) struct DemandTests {
  let center = NotifyCenter()
  let log = Log<Int>()

  func source<Payload>(
    _ topic: NotifyTopic<Payload> = NotifyTopic<Int>.number,
    from sender: AnyObject? = nil,
    isolation: isolated (any Actor)? = #isolation
  ) -> PostSource<Payload> {
    PostSource(
      topic,
      from: sender,
      in: center,
      at: SourceLocation(#fileID, #line),
      isolation: isolation
    )
  }

  func subscribe(to source: PostSource<Int>, more: Int = 0) -> DemandSubscription<Int> {
    source.subscribe {
      log.add($0)
      return more
    }
  }

  @Test func whatIsNotDemandedIsDropped() {
    let subscription = subscribe(to: source())
    center.post(.number, 1)
    subscription.request(2)
    for value in 2...4 { center.post(.number, value) }
    for _ in 0..<2 { subscription.request(.max) }
    for value in 5...6 { center.post(.number, value) }
    #expect(log.values == [2, 3, 5, 6])
  }

  @Test func subscriberMayAskForMoreAndNeedNotKeepItsSubscription() {
    subscribe(to: source(), more: 1).request(1)
    for value in 1...3 { center.post(.number, value) }
    #expect(log.values == [1, 2, 3])
  }

  @Test func stickyValueIsReplayedAtTheFirstDemand() {
    center.post(.state, 1)
    let subscription = subscribe(to: source(.state))
    center.post(.state, 2)
    #expect(log.values.isEmpty)
    for _ in 0..<2 { subscription.request(1) }
    center.post(.state, 3)
    #expect(log.values == [2, 3])
  }

  @Test(arguments: [NotifyTopic.number, .state])
  func cancellingFromInsideUnregistersAndFreesTheSubscriber(topic: NotifyTopic<Int>) {
    let (subscriptions, freed) = (Log<DemandSubscription<Int>>(), Log<String>())
    center.post(topic, 1)
    subscriptions.add(
      source(topic).subscribe { [probe = Probe("freed", log: freed)] in
        probe.keep()
        log.add($0)
        subscriptions.values[0].cancel()
        center.post(topic, 9)
        return .max
      }
    )
    subscriptions.values[0].request(.max)
    center.post(topic, 1)
    subscriptions.values[0].request(1)
    #expect(log.values == [1])
    #expect(freed.values == ["freed"])
    #expect(center.observerCount(for: topic) == 0)
  }

  @Test func postFromInsideNestsAndSpendsDemand() {
    source().subscribe {
      log.add($0)
      center.post(.number, $0 + 1)
      return 0
    }.request(3)
    center.post(.number, 1)
    #expect(log.values == [1, 2, 3])
  }

  @Test func racingPostsGetExactlyTheDemandOneAtATime() async {
    let subscription = source().subscribe {
      log.add($0)
      log.add($0)
      return 0
    }
    await race(4) { thread in
      subscription.request(250)
      for value in 0..<1000 { center.post(.number, 4 * value + thread) }
    }
    await center.flush()
    let values = log.values
    #expect(values.count == 2000)
    #expect(stride(from: 0, to: values.count, by: 2).allSatisfy { values[$0] == values[$0 + 1] })
  }

  @Test func cancellationRacingTheFirstDemandLeavesNoObserver() async {
    let subscriptions = (0..<500).map { _ in subscribe(to: source(.state)) }
    let survivor = subscribe(to: source(.state))
    survivor.request(1)
    await race(2) { thread in
      for subscription in subscriptions {
        thread == 0 ? subscription.request(1) : subscription.cancel()
      }
    }
    #expect(center.observerCount(for: .state) == 1)
  }

  @Test func senderIsHeldWeaklyAndNeverBecomesAnySender() {
    let sender = Holder(Probe())
    let (filtered, same) = (source(from: sender.object), source(from: sender.object))
    #expect(filtered == same)
    #expect(filtered != source())
    subscribe(to: filtered).request(.max)
    center.post(.number, 1, from: sender.object)
    sender.drop()
    subscribe(to: filtered).request(.max)
    center.post(.number, 2)
    #expect(log.values == [1])
  }

  @Test func bufferedPayloadsWaitForDemand() {
    let subscription = subscribe(to: source(.number.filter { $0 != 4 }.buffered(newest: 2)))
    for value in 1...5 { center.post(.number, value) }
    subscription.request(3)
    for value in 6...7 { center.post(.number, value) }
    #expect(log.values == [3, 5, 6])
  }

  @Test func racingPostDoesNotWaitForTheSubscriber() {
    source().subscribe {
      if $0 == 1 { blockingOnThread { center.post(.number, 2) } }
      log.add($0)
      return 1
    }.request(1)
    center.post(.number, 1)
    #expect(log.values == [1, 2])
  }

  @MainActor @Test(arguments: [NotifyTopic.number, .number.latest])
  func publisherThatIsMadeOnTheMainActorDeliversThere(topic: NotifyTopic<Int>) async {
    let subscription = source(topic).subscribe {
      log.add(isOnMainActor ? $0 : -1)
      return 0
    }
    subscription.request(2)
    center.post(.number, 1)
    #expect(log.values == [1])
    blockingOnThread { center.post(.number, 2) }
    await center.flush()
    center.post(.number, 3)
    blockingOnThread { subscription.request(1) }
    await drainMainQueue()
    #expect(log.values == (topic.buffering.capacity == nil ? [1, 2] : [1, 2, 3]))
  }

  @Test func sourcesOfEqualTopicsAndOptionsAreEqual() {
    let even = NotifyTopic.number.filter { $0.isMultiple(of: 2) }
    #expect(source(.number.latest) == source(.number.latest))
    #expect(source(even.debounced(for: .seconds(1))) == source(even.debounced(for: .seconds(1))))
    #expect(source(.anyOf(even, .state)) == source(.anyOf(even, .state)))
    #expect(source(.number.latest) != source(.number.buffered(newest: 2)))
    #expect(source(even) != source(.number.filter { $0.isMultiple(of: 2) }))
    #expect(source(.anyOf(even, .state)) != source(.anyOf(.number, .state)))
    #expect(source(.anyOf(.state)) != source(.anyOf(.named("state"))))
  }
}
