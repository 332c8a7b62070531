import Foundation
import TestSupport
import Testing

@testable import NotifyCore

@Suite(.timeLimit(.minutes(2)), .watchdog) struct DebounceTests {
  private let clock = ManualClock()
  let center: NotifyCenter
  let log = Log<Int>()
  let queue = DispatchQueue(label: "test")
  let topic = NotifyTopic.number.debounced(for: .milliseconds(300))

  init() { center = NotifyCenter(Dispatcher(scheduler: Scheduler(clock: clock))) }

  func heard(afterMilliseconds milliseconds: Int) async -> [Int] {
    clock.advance(milliseconds: milliseconds)
    return await onThread { queue.sync { log.take() } }
  }

  @Test func callComesWhenThePostsHavePaused() async {
    center.observe(topic, owner: log, on: .queue(queue)) { $0.add($1) }
    for burst in [0, 10] {
      center.post(.number, burst + 1)
      #expect(await heard(afterMilliseconds: 200).isEmpty)
      center.post(.number, burst + 2)
      #expect(await heard(afterMilliseconds: 299).isEmpty)
      #expect(await heard(afterMilliseconds: 1) == [burst + 2])
      #expect(await heard(afterMilliseconds: 1000).isEmpty)
    }
  }

  @Test func rejectedPostDoesNotMoveTheDeadline() async {
    center.observe(topic.filter { $0 > 0 }, owner: log, on: .queue(queue)) { $0.add($1) }
    center.post(.number, 1)
    #expect(await heard(afterMilliseconds: 200).isEmpty)
    center.post(.number, 0)
    #expect(await heard(afterMilliseconds: 100) == [1])
  }

  @MainActor @Test func eachWaitMakesTheCallAtOnceAndOnlyOnce() async throws {
    center.observe(topic, owner: log) { $0.add($1) }
    center.post(.number, 1)
    await center.flush()
    center.post(.number, 2)
    try await center.waitUntilIdle()
    center.post(.number, 3)
    #expect(center.flush(blockingUntil: .distantFuture))
    clock.advance(milliseconds: 1000)
    await center.flush()
    #expect(log.values == [1, 2, 3])
  }

  @Test func systemClockFiresToo() async {
    let (center, called) = (NotifyCenter(), Gate())
    center.observe(.number.debounced(for: .milliseconds(1)), owner: log) {
      $0.add($1)
      called.open()
    }
    center.post(.number, 1)
    await called.wait()
    #expect(log.values == [1])
  }
}
