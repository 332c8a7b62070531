import Foundation
import NotifyCore
import ProcessProbe

private final class Owner: Sendable {}

private let topic: NotifyTopic<Int> = .init(name: "bounded")
private let counts: [Int] = [100_000, 1_000_000].filter { $0 <= Settings.current.largestBurst }

/// Behind a stalled consumer, the heap must not grow with the number of posts.
func checkMemoryBehindAStalledConsumer() {
  let options: [(name: String, topic: NotifyTopic<Int>)] = [
    ("latest", topic.latest), ("buffered(newest: 100)", topic.buffered(newest: 100)),
  ]
  for count in counts {
    for option in options {
      let (center, queue): (NotifyCenter, DispatchQueue) = (
        NotifyCenter(), DispatchQueue(label: "stalled")
      )
      let token: ObserverToken = center.observe(option.topic, on: .queue(queue)) { _ in }
      queue.suspend()
      let before: Int = heap_bytes_in_use()
      for number in 0..<count { center.post(topic, number) }
      report(
        heap_bytes_in_use() - before,
        "\(count) posts behind a stalled queue, with \(option.name)"
      )
      queue.resume()
      token.cancel()
    }
    let (center, peak, before): (NotifyCenter, Count, Int) = (
      NotifyCenter(), Count(), heap_bytes_in_use()
    )
    center.observe(topic, owner: peak) { (peak, number) async in
      if number % 10_000 == 9_999 { peak.add(max(0, heap_bytes_in_use() - before - peak.value)) }
    }
    wait { for number in 0..<count { _ = try? await center.postAndWait(topic, number) } }
    report(peak.value, "\(count) posts with postAndWait, at the peak")
  }
}

/// The heap must follow what waits for a paused owner or under a key, and not what was posted.
func checkMemoryOfHeldCalls() {
  for count in counts {
    let (center, owner): (NotifyCenter, Count) = (NotifyCenter(), Count())
    center.observe(.diagnostics, owner: center) { check($1.kind == .backlog, $1.description) }
    var before: Int = 0
    func post(
      through option: NotifyTopic<Int>,
      isPaused: Bool = false,
      flushesEvery batch: Int = .max
    ) {
      center.removeObserver(owner)
      center.observe(option, owner: owner) { owner, _ in owner.add() }
      if isPaused { center.pause(owner) }
      owner.add(-owner.value)
      before = heap_bytes_in_use()
      for number in 1...count {
        center.post(topic, number)
        if number.isMultiple(of: batch) { center.flush(blockingUntil: .distantFuture) }
      }
    }
    func reportAtRest(_ what: String, calls: Int) {
      center.flush(blockingUntil: .distantFuture)
      check(owner.value == calls, "\(what) made \(owner.value) calls")
      // A throttled key goes when its interval has passed, in the background. Each of Dispatch's threads then
      // keeps some 100 KB for reuse, until it has been idle for five seconds.
      _ = eventually(within: .seconds(15)) {
        usleep(10_000)
        return heap_bytes_in_use() - before < 10_000
      }
      report(heap_bytes_in_use() - before, what)
    }
    post(through: topic.latest, isPaused: true)
    report(heap_bytes_in_use() - before, "\(count) posts to a paused observer with latest")
    center.resume(owner)
    check(owner.value == 1, "a paused observer with latest caught up in \(owner.value) calls")

    post(through: topic.latest.per(\.self), isPaused: true)
    print(
      "memory: \(count) keys that wait in a pause: \((heap_bytes_in_use() - before) / count) bytes each"
    )
    center.resume(owner)
    reportAtRest("\(count) keys with latest, after their calls", calls: count)

    post(through: topic.throttled(for: .milliseconds(1)).per(\.self), flushesEvery: 1_000)
    reportAtRest("\(count) throttled keys, after their intervals", calls: count)
  }
}

private func report(_ bytes: Int, _ what: String) {
  print("memory: \(what): \(bytes) bytes")
  check(bytes < 200_000, "the heap grows with the posts")
}

/// No call may pay for reclaiming what a mass of dead owners left on another topic.
func checkCallsAfterOwnersDie() {
  for count in counts {
    let (center, freedHere): (NotifyCenter, Count) = (NotifyCenter(), Count())
    let (lasting, caller): (Owner, pthread_t) = (Owner(), pthread_self())
    let aliveBefore: Int = Tracked.alive.value
    center.observe("in use", owner: lasting) { _, _ in }
    var owners: [Owner] = (0..<count).map { _ in Owner() }
    for owner in owners {
      let capture: Tracked = .init { _ in if pthread_self() == caller { freedHere.add() } }
      center.observe(topic, owner: owner) { _, _ in capture.calls.add() }
    }
    owners = []
    var (post, observe): (Duration, Duration) = (.zero, .zero)
    let clock: ContinuousClock = .init()
    let didReclaim: Bool = eventually(within: .seconds(60)) {
      post = max(post, clock.measure { center.post(NotifyTopic<Int>(name: "in use"), 0) })
      observe = max(observe, clock.measure { center.observe("in use") { _ in }.cancel() })
      return Tracked.alive.value == aliveBefore
    }
    print(
      String(
        format:
          "memory: after %d dead owners, the longest post took %.2f ms, and the longest observe and cancel %.2f ms",
        count,
        post / .milliseconds(1),
        observe / .milliseconds(1)
      )
    )
    check(didReclaim, "using the center did not reclaim what its dead owners left")
    check(freedHere.value == 0, "a call freed \(freedHere.value) captures that it never reached")
    withExtendedLifetime(lasting) {}
  }
}
