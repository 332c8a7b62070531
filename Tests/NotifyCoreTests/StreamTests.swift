import Foundation
import TestSupport
import Testing

@testable import NotifyCore

@Suite(.timeLimit(.minutes(2)), .watchdog) struct StreamTests {
  let center = NotifyCenter()

  @Test func burstJustAfterStreamReturnsArrivesWhole() async {
    let stream = center.stream(.number)
    for value in 0..<100 { center.post(.number, value) }
    #expect(await stream.prefix(100).reduce(into: []) { $0.append($1) } == Array(0..<100))
  }

  @Test func streamFiltersCoalescesAndFinishesWithItsCenter() async {
    let (center, sender) = (Holder(NotifyCenter()), Probe())
    let stream = center.object.stream(.number, from: sender, buffering: .bufferingNewest(1))
    for value in 1...3 { center.object.post(.number, value, from: value < 3 ? sender : nil) }
    center.drop()
    #expect(await stream.reduce(into: []) { $0.append($1) } == [2])
  }

  @Test func abandonedStreamsUnregister() {
    for _ in 0..<100 {
      let stream = center.stream(.number)
      withExtendedLifetime(stream) { #expect(center.observerCount(for: .number) == 1) }
    }
    #expect(center.observerCount(for: .number) == 0)
  }

  @Test func cancellingTheConsumerUnregisters() async {
    let stream = center.stream(.number)
    let consumer = Task { for await _ in stream {} }
    #expect(center.observerCount(for: .number) == 1)
    consumer.cancel()
    await consumer.value
    #expect(center.observerCount(for: .number) == 0)
    withExtendedLifetime(stream) {}
  }

  @Test(arguments: [false, true])
  func streamForOldSystemsUnregistersWithNoTerminationHandler(isCancelled: Bool) async {
    let (plain, feed) = AsyncStream<Int>.makeStream()
    var stream: AsyncStream<Int>? = plain.owning(center.observe(.number) { feed.yield($0) })
    for value in 1...3 { center.post(.number, value) }
    #expect(await stream?.prefix(3).reduce(into: []) { $0.append($1) } == [1, 2, 3])
    #expect(center.observerCount(for: .number) == 1)
    if isCancelled, let stream {
      let consumer = Task { for await _ in stream {} }
      consumer.cancel()
      await consumer.value
    } else {
      stream = nil
    }
    #expect(center.observerCount(for: .number) == 0)
    withExtendedLifetime(stream) {}
  }

  @Test func postsRacingCancellationDoNotDeadlock() async {
    for _ in 0..<100 {
      let stream = center.stream(.number)
      #expect(center.observerCount(for: .number) == 1)
      let tasks = [Task { for await _ in stream {} }, Task { _ = try? await center.next(.number) }]
      await race(2) { index in
        if index == 0 {
          for value in 0..<20 { center.post(.number, value) }
        } else {
          for task in tasks { task.cancel() }
        }
      }
      for task in tasks { await task.value }
    }
    // A cancellation handler may still be running on a racing thread, but `race` has joined those.
    #expect(center.observerCount(for: .number) == 0)
  }

  @MainActor @Test func nextListensBeforeItSuspendsAndAppliesThePredicate() async throws {
    let sender = Probe()
    // This can start only once `next` has let go of the main actor.
    Task {
      center.post(.number, 9)
      for value in 1...4 { center.post(.number, value, from: sender) }
    }
    #expect(
      try await center.next(.number, from: sender, timeout: .seconds(Int64.max)) { $0 > 2 } == 3
    )
    #expect(center.observerCount(for: .number) == 0)
  }

  @Test(arguments: [Duration.milliseconds(1), .zero, .seconds(-1), .seconds(Int64.min)])
  func nextTimesOutAndLeavesNothing(timeout: Duration) async {
    let error = await #expect(throws: NotifyCenter.TimeoutError.self) {
      try await center.next(.number, timeout: timeout)
    }
    #expect(error?.topicName == "number")
    #expect(center.observerCount(for: .number) == 0)
  }

  @MainActor @Test(arguments: [false, true])
  func cancelledNextThrowsAndLeavesNothing(isWaiting: Bool) async {
    let waiter = Task { try await center.next(.number, timeout: .seconds(3600)) }
    while isWaiting, center.observerCount(for: .number) == 0 { await Task.yield() }
    waiter.cancel()
    await #expect(throws: CancellationError.self) { try await waiter.value }
    #expect(center.observerCount(for: .number) == 0)
  }

  @Test func streamEndsWithItsSender() async {
    let sender = Holder(Probe())
    let stream = center.stream(.number, from: sender.object)
    center.post(.number, 1, from: sender.object)
    sender.drop()
    center.observe(.ping) {}.cancel()
    await center.flush()
    #expect(await stream.reduce(into: []) { $0.append($1) } == [1])
  }

  @Test func streamFinishesAfterItsSenderThoughTheCenterIsIdle() async {
    let sender = Holder(Probe())
    let (values, notifications) = (
      center.stream(.number, from: sender.object),
      center.notifications(named: .other, object: sender.object)
    )
    // Another center's timer shows when this one's has found it idle twice.
    for _ in 0..<3 {
      let (clock, swept) = (NotifyCenter(), Gate())
      clock.observe(.ping, owner: Probe()) { [probe = Probe { _ in swept.open() }] _, _ in
        probe.keep()
      }
      await swept.wait()
      withExtendedLifetime(clock) {}
    }
    sender.drop()
    #expect(await values.reduce(0, +) == 0)
    #expect(await notifications.reduce(0) { count, _ in count + 1 } == 0)
  }

  @Test func unreadPostsAreReportedOnceUntilTheReaderHasCaughtUp() async {
    let diagnostics = center.collectDiagnostics()
    var values = center.stream(.number).makeAsyncIterator()
    for round in 1...2 {
      for value in 1..<10_000 { center.post(.number, value) }
      #expect(diagnostics.values.count == round - 1)
      for value in 0..<2 { center.post(.number, value) }
      #expect(diagnostics.kinds == Array(repeating: .backlog, count: round))
      for _ in 0...10_000 { _ = await values.next() }
    }
    #expect(diagnostics.values.allSatisfy { $0.description.contains(#fileID) })
  }

  @Test func unreadNotificationsAreReportedToo() {
    let (diagnostics, notifications) = (
      center.collectDiagnostics(), center.notifications(named: .number)
    )
    for _ in 0..<10_001 { center.post(name: .number, object: nil) }
    #expect(diagnostics.kinds == [.backlog])
    withExtendedLifetime(notifications) {}
  }

  @Test func summaryCountsWhatAStreamHasDropped() {
    let streams = [
      center.stream(.number.latest), center.stream(.number, buffering: .bufferingOldest(2)),
    ]
    for value in 1...5 { center.post(.number, value) }
    #expect(center.summary.contains("4 dropped") && center.summary.contains("3 dropped"))
    withExtendedLifetime(streams) {}
  }
}
