import Foundation
import PriorityTasks

private struct Reading: Sendable, Equatable {
  let poster: Int
  let number: Int
}

extension NotifyTopic<Reading> {
  fileprivate static let reading: NotifyTopic = .init(name: "reading", sticky: true)
}

extension NotifyTopic<Int> {
  fileprivate static let tick: NotifyTopic = .init(name: "tick")
  fileprivate static let order: NotifyTopic = .init(name: "order")
  fileprivate static let reply: NotifyTopic = .init(name: "reply")
}

/// Hears a sticky topic, one call at a time, and never an older value of one poster after a newer.
private final class Gauge: Sendable {
  let name: String
  private let newest: [Count] = [Count(), Count()]
  private let lastPoster: Count = .init()

  init(_ name: String) { self.name = name }

  var last: Reading { Reading(poster: lastPoster.value, number: newest[lastPoster.value].value) }

  func hear(_ reading: Reading) {
    let previous: Int = newest[reading.poster].value
    check(reading.number > previous, "\(name) heard \(reading.number) after \(previous)")
    newest[reading.poster].add(reading.number - previous)
    lastPoster.add(reading.poster - lastPoster.value)
  }
}

private func trackedOnMain() -> Tracked {
  Tracked { _ in
    check(Thread.isMainThread, "a screen or its captures were freed off the main actor")
  }
}

/// A main-actor owner with every kind of handler.
@MainActor private final class Screen {
  let tracked: Tracked = trackedOnMain()

  init(_ center: NotifyCenter, number: Int) {
    center.observe(.tick, owner: self) { [capture = trackedOnMain()] _, _ in capture.calls.add() }
    center.observe(.tick.latest, owner: self) { [capture = trackedOnMain()] (_, _) async in
      capture.calls.add()
    }
    center.observe(.anyOf(.tick, .order), once: true, owner: self) {
      [capture = trackedOnMain()] _, _ in capture.calls.add()
    }
    center.observe(.tick, owner: self, on: .postingThread) { me, _ in me.tracked.calls.add() }
    center.observe(.tick.buffered(newest: 2), owner: self, on: .queue(.global())) { me, _ in
      me.tracked.calls.add()
    }
    // Other threads post this name too, through another topic.
    let confined: MainActorTopic<Int> = .init(name: "tick").filter { _ in
      check(Thread.isMainThread, "a main-actor filter ran elsewhere")
      return true
    }
    center.observe(confined.throttled(for: .microseconds(100)).per { $0 % 2 }, owner: self) {
      [capture = trackedOnMain()] _, _ in capture.calls.add()
    }
    center.observe(.reply, from: self, owner: center, on: .postingThread) { _, _ in }
    center.tasks(for: .tick).add("screen \(number)", owner: self) {
      [capture = trackedOnMain()] _, _ in capture.calls.add()
    }
  }
}

private actor Consumer {
  let tracked: Tracked

  init(_ tracked: Tracked = .init()) { self.tracked = tracked }
}

/// A run loop with no source returns at once, without serving the main queue. This one is never
/// invalidated, since Foundation would leak it.
@MainActor private let runLoopSource: Timer = .init(timeInterval: 3600, repeats: true) { _ in }

/// Waiting calls of every kind at once, while the main thread makes and drops screens.
@MainActor func runDeliveryPhase(seconds: Double) {
  let center: NotifyCenter = .init()
  let diagnostics: ObserverToken = center.observe(.diagnostics, on: .postingThread) {
    check(false, "\($0)")
  }
  let deadline: ContinuousClock.Instant = .now + .seconds(seconds)
  let (aliveBefore, finished): (Int, Count) = (Tracked.alive.value, Count())
  let loops: [(name: String, round: @Sendable () -> Void, count: Count)] = [
    ("racing sticky posters", { raceStickyPosters(center) }, Count()),
    ("actors dropped under load", { dropBusyActor(center) }, Count()),
    ("pauses, throttles and flushed tokens", { raceHoldsAndReleases(center) }, Count()),
    ("awaited posts and waits", { wait { await awaitPosts(NotifyCenter()) } }, Count()),
  ]
  let threads: [JoinableThread] = loops.map { loop in
    JoinableThread {
      repeat { loop.round() } while loop.count.add() < 3 || .now < deadline
      finished.add()
    }
  }
  RunLoop.main.add(runLoopSource, forMode: .default)
  var (screens, made): ([Screen], Int) = ([], 0)
  while finished.value < loops.count {
    made += 1
    screens = screens.suffix(2) + [Screen(center, number: made)]
    // Each screen is paused for a while, and every other one dies so.
    center.pause(screens[0])
    center.post(.tick, 0, from: screens[0])
    if made.isMultiple(of: 2) { center.resume(screens[0]) }
    _ = RunLoop.main.run(mode: .default, before: .now + 0.0005)
  }
  for thread in threads { thread.join() }
  screens = []
  let didRelease: Bool = eventually {
    _ = RunLoop.main.run(mode: .default, before: .now + 0.01)
    return center.flush(blockingUntil: .now() + 0.1) && Tracked.alive.value == aliveBefore
  }
  check(didRelease, "\(Tracked.alive.value - aliveBefore) owners or captures were never released")
  diagnostics.cancel()
  let rounds: [String] = loops.map { "\($0.count.value) rounds of \($0.name)" }
  print("delivery: \(rounds.joined(separator: ", ")); \(made) screens were freed on the main actor")
}

private func raceStickyPosters(_ center: NotifyCenter) {
  center.removeLastValue(of: .reading)
  let consumer: Consumer = .init()
  let gauges: [Gauge] = ["actor", "main actor", "async", "latest", "buffered", "debounced"].map(
    Gauge.init
  )
  center.observe(.reading, owner: consumer) { gauges[0].hear($1) }
  center.observe(.reading, owner: gauges[1]) { @MainActor in $0.hear($1) }
  center.observe(.reading, owner: gauges[2]) { (me, reading) async in me.hear(reading) }
  center.observe(.reading.latest, owner: gauges[3]) { $0.hear($1) }
  center.observe(.reading.buffered(newest: 3), owner: gauges[4], on: .background) { $0.hear($1) }
  center.observe(.reading.debounced(for: .microseconds(50)), owner: gauges[5]) { $0.hear($1) }
  let posters: [JoinableThread] = (0..<2).map { poster in
    JoinableThread {
      for number in 1...100 { center.post(.reading, Reading(poster: poster, number: number)) }
    }
  }
  for poster in posters { poster.join() }
  wait { await center.flush() }
  for gauge in gauges {
    check(gauge.last == center.lastValue(of: .reading), "\(gauge.name) ended on \(gauge.last)")
    center.removeObserver(gauge)
  }
  center.removeObserver(consumer)
}

/// Posts go on, which also reach the screens, until the actor that nobody holds has been released.
private func dropBusyActor(_ center: NotifyCenter) {
  let released: Count = .init()
  do {
    let consumer: Consumer = .init(Tracked { _ in released.add() })
    center.observe(.tick, owner: consumer) { me, _ in me.tracked.calls.add() }
    center.observe(.tick, owner: consumer) { (me, _) async in me.tracked.calls.add() }
    for number in 0..<50 { center.post(.tick, number) }
    withExtendedLifetime(consumer) {}
  }
  let didRelease: Bool = eventually {
    wait { _ = try? await center.postAndWait(.tick, 0) }
    return released.value == 1
  }
  check(didRelease, "an actor under steady load was never released")
}

private func awaitPosts(_ center: NotifyCenter) async {
  struct Declined: Error {}
  let (consumer, handled): (Consumer, Count) = (Consumer(), Count())
  // The handler keeps its center alive, until the center finds by itself that the owner is gone.
  center.observe(.order, owner: consumer) { [capture = Tracked()] _, number in
    capture.calls.add()
    center.post(.reply, number)
  }
  center.observe(.order, owner: consumer) { (_, _) async throws in throw Declined() }
  center.observe(.reply, owner: handled, on: .background) { me, _ in me.add() }
  center.tasks(for: .order).add("ship", timeout: .seconds(3600)) { _ in await Task.yield() }
  let failures: NotifyCenter.Recording<NotifyCenter.Diagnostic> = center.record(.diagnostics)
  do {
    for number in 0..<10 {
      let report: NotifyCenter.PostReport = try await center.postAndWait(.order, number)
      check(report.handledCount == 3 && report.failures.count == 1, "postAndWait gave \(report)")
    }
    let reply: Int = try await center.next(.reply, after: { center.post(.order, 10) })
    check(reply == 10, "next(after:) gave \(reply)")
    // Cancellation races the delivery. The error must reach the report or the diagnostics, once.
    let racing: Task<Int, any Error> = .init {
      try await center.postAndWait(.order, 11).failures.count
    }
    racing.cancel()
    center.tasks(for: .order).cancelPendingRuns()
    let reported: Int = (try? await racing.value) ?? 0
    try await center.waitUntilIdle()
    check(handled.value == 12, "waitUntilIdle returned after \(handled.value) of 12 replies")
    check(
      reported + failures.values.count == 2,
      "a failure was lost or doubled: \(failures.values)"
    )
  } catch {
    check(false, "a wait threw \(error)")
  }
  withExtendedLifetime(consumer) {}
}
