import Foundation
import NotifyCore
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2)), .watchdog) struct OrderTests {
  let center = NotifyCenter()
  let log = Log<String>()
  let owner = Probe()

  @Test func higherPriorityGoesFirstThenRegistration() {
    let priorities: [NotifyCenter.Priority] = [
      .normal, .low, .init(rawValue: .max), .high, .normal, .init(rawValue: .min), .veryHigh, 150,
      .high,
    ]
    for (index, priority) in priorities.enumerated() {
      center.observe(.ping, priority: priority, owner: owner) { _, _ in log.add("\(index)") }
    }
    center.post(.ping)
    #expect(log.values == ["2", "6", "7", "3", "8", "0", "4", "1", "5"])
  }

  @Test func namedPrioritiesHaveTheirDocumentedValues() {
    #expect([NotifyCenter.Priority.low, .normal, .high, .veryHigh] == [-100, 0, 100, 200])
  }

  @Test func filteredUnfilteredAndWildcardObserversShareOneOrder() {
    let sender = Probe()
    center.observe(.all, owner: owner) { _, _ in log.add("all") }
    center.observe(.number, from: sender, owner: owner) { _, _ in log.add("filtered") }
    center.observe(.number, owner: owner) { _, _ in log.add("plain") }
    center.observe(.all, from: sender, owner: owner) { _, _ in log.add("all filtered") }
    center.observe(.number, from: sender, priority: .high, owner: owner) { _, _ in log.add("high") }
    center.observe(.all, priority: .low, owner: owner) { _, _ in log.add("low") }

    center.post(.number, 1, from: sender)
    #expect(log.take() == ["high", "all", "filtered", "plain", "all filtered", "low"])
    center.post(.number, 1, from: Probe())
    #expect(log.take() == ["all", "plain", "low"])
    center.post(.number, 1)
    #expect(log.take() == ["all", "plain", "low"])
  }

  @Test func orderSurvivesGrowthAndCompaction() {
    let heard = Log<Int>()
    let tokens = (0..<1000).map { index in
      center.observe(.ping, priority: .init(rawValue: index % 3)) { heard.add(index) }
    }
    for (index, token) in tokens.enumerated() where index % 10 != 0 { token.cancel() }
    center.post(.ping)
    let kept = stride(from: 0, to: 1000, by: 10)
    #expect(heard.values == [2, 1, 0].flatMap { rank in kept.filter { $0 % 3 == rank } })
    withExtendedLifetime(tokens) {}
  }

  @Test(arguments: [NotifyCenter.Priority.low, .normal, .high])
  func observerAddedDuringAPostWaitsForTheNext(priority: NotifyCenter.Priority) {
    center.observe(.number, once: true, owner: owner) { owner, _ in
      center.observe(.number, priority: priority, owner: owner) { _, value in
        log.add("late \(value)")
      }
      center.observe(.all, owner: owner) { _, _ in log.add("all") }
    }
    for _ in 0..<4 { center.observe(.number, owner: owner) { _, _ in } }
    center.post(.number, 1)
    #expect(log.values.isEmpty)
    center.post(.number, 2)
    #expect(log.values.sorted() == ["all", "late 2"])
  }

  @Test func observerCancelledDuringAPostIsSkipped() {
    let victim = center.observe(.ping, priority: .low) { log.add("victim") }
    center.observe(.ping, owner: owner) { _, _ in victim.cancel() }
    center.observe(.ping, priority: -200, owner: owner) { _, _ in log.add("last") }
    center.post(.ping)
    #expect(log.values == ["last"])
  }

  @Test func cancellingTwiceEndsNothingElse() {
    let first = center.observe(.number) { _ in }
    first.cancel()
    let heard = center.collect(.number)
    first.cancel()
    center.post(.number, 1)
    #expect(!first.isActive)
    #expect(heard.values == [1])
  }

  @Test func cancelDoesNotWaitForARunningCall() async {
    let (entered, release) = (Gate(), Gate())
    let token = center.observe(.ping) {
      entered.open()
      release.block()
      log.add("finished")
    }
    async let post: Void = onThread { center.post(.ping) }
    await entered.wait()
    token.cancel()
    log.add("cancelled")
    release.open()
    await post
    #expect(log.values == ["cancelled", "finished"])
  }

  @Test func nestedPostIsDeliveredDepthFirst() {
    center.observe(.number, owner: owner) { _, value in
      log.add("a\(value)")
      if value == 1 { center.post(.number, 2) }
    }
    center.observe(.number, owner: owner) { log.add("b\($1)") }
    center.post(.number, 1)
    #expect(log.values == ["a1", "a2", "b2", "b1"])
  }

  @Test func onceFiresOnceWhenAnEarlierHandlerPostsTheSameName() {
    center.observe(.number, owner: owner) { if $1 == 1 { center.post(.number, 2) } }
    center.observe(.number, once: true, owner: owner) { log.add("once \($1)") }
    center.post(.number, 1)
    #expect(log.values == ["once 2"])
  }

  @Test func onceEndsOnlyItself() {
    let once = center.observe(.number, once: true, owner: owner) { log.add("once \($1)") }
    center.observe(.number, owner: owner) { log.add("always \($1)") }
    center.post(.number, 1)
    center.post(.number, 2)
    #expect(log.values == ["once 1", "always 1", "always 2"])
    #expect(!once.isActive)
  }

  @Test func onceFiresOnceUnderConcurrentPosts() async {
    let heard = Log<Int>()
    for index in 0..<2000 {
      center.observe(.ping, once: true, owner: owner) { _, _ in heard.add(index) }
    }
    await race(4) { _ in center.post(.ping) }
    #expect(heard.values.sorted() == Array(0..<2000))
  }

  @Test func onceIsNotSpentByAPostItSkips() {
    let diagnostics = center.collectDiagnostics()
    center.observe(.number, once: true, owner: owner) { log.add("\($1)") }
    center.post(NotifyTopic<String>(name: "number"), "wrong")
    center.post(.number, 1)
    #expect(log.values == ["1"])
    #expect(diagnostics.values.count == 1)
  }
}
