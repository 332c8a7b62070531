import Foundation
import PriorityTasks
import ProcessProbe
import PubSub

private final class Object: Sendable {}

private final class Subscriber: PubSubParticipant {
  let notifyCenter: NotifyCenter

  init(_ center: NotifyCenter) { notifyCenter = center }
}

private struct Scenario {
  let name: String
  let count: Int
  /// Bytes that are beyond the center's reach.
  var allowance: Int = 0
  let work: (NotifyCenter, Int) -> Void
}

/// After each burst the heap must be back where it was, and the time must grow with the work.
func runMemoryPhase() {
  let topic: NotifyTopic<Int> = .init(name: "never posted")
  let busy: NotifyTopic<Int> = .init(name: "busy")
  func withObjects(_ count: Int, _ body: (Int, Object) -> Void) {
    let objects: [Object] = (0..<count).map { _ in Object() }
    for (index, object) in objects.enumerated() { body(index, object) }
  }
  let scenarios: [Scenario] = [
    Scenario(name: "unique names used once", count: 1_000_000) { center, count in
      let tokens: [ObserverToken] = (0..<count).map {
        center.observe("a unique name, number \($0)") { _ in }
      }
      for index in 0..<count {
        center.post(NotifyTopic<Void>(name: "a unique name, number \(index)"))
      }
      withExtendedLifetime(tokens) {}
    },
    Scenario(name: "dead owners on a topic never posted", count: 1_000_000) { center, count in
      withObjects(count) { center.observe(topic, owner: $1) { _, _ in } }
    },
    Scenario(name: "dead owners on unique topics", count: 1_000_000) { center, count in
      withObjects(count) { center.observe("topic \($0)", owner: $1) { _, _ in } }
    },
    Scenario(name: "owners that die one by one", count: 1_000_000) { center, count in
      for index in 0..<count { center.observe("topic \(index)", owner: Object()) { _, _ in } }
    },
    Scenario(name: "dead senders", count: 1_000_000) { center, count in
      withObjects(count) { center.observe(topic, from: $1, owner: center) { _, _ in } }
    },
    Scenario(name: "observers added and cancelled", count: 100_000) { center, count in
      let tokens: [ObserverToken] = (0..<count).map {
        center.observe(topic, priority: .init(rawValue: $0 % 4)) { _ in }
      }
      for token in tokens { token.cancel() }
    },
    Scenario(name: "senders unsubscribed one by one", count: 100_000) { center, count in
      let subscriber: Subscriber = .init(center)
      let senders: [Object] = (0..<count).map { _ in Object() }
      for sender in senders { subscriber.subscribe(topic, from: sender) { _, _ in } }
      for sender in senders { subscriber.unsubscribe(topic, from: sender) }
    },
    Scenario(name: "dead actors", count: 100_000) { center, count in
      actor Owner {}
      let owners: [Owner] = (0..<count).map { _ in Owner() }
      for owner in owners { center.observe(topic, owner: owner) { _, _ in } }
    },
    Scenario(name: "calls behind a stalled queue", count: 1_000_000) { center, count in
      let (queue, owner): (DispatchQueue, Object) = (DispatchQueue(label: "stalled"), Object())
      center.observe(busy, owner: owner, on: .queue(queue)) { _, _ in }
      queue.suspend()
      for number in 0..<count { center.post(busy, number) }
      queue.resume()
      flush(center, keeping: owner)
    },
    Scenario(name: "tokens flushed behind a backlog", count: 50_000) { center, count in
      let queue: DispatchQueue = .init(label: "stalled")
      let tokens: [ObserverToken] = (0..<count).map { _ in
        center.observe(busy, on: .queue(queue)) { _ in }
      }
      queue.suspend()
      center.post(busy, 0)
      for token in tokens { token.flush() }
      queue.resume()
      flush(center, keeping: tokens as AnyObject)
    },
    Scenario(name: "calls to an async handler and a task", count: 100_000) { center, count in
      let owner: Object = .init()
      center.observe(busy, owner: owner) { (_, _) async in }
      center.tasks(for: busy).add("task", owner: owner) { (_, _) async in }
      for number in 0..<count { center.post(busy, number) }
      flush(center, keeping: owner)
    },
    Scenario(name: "debounced observers", count: 100_000) { center, count in
      let (queue, owner): (DispatchQueue, Object) = (DispatchQueue(label: "timed"), Object())
      for _ in 0..<count {
        center.observe(busy.debounced(for: .seconds(60)), owner: owner, on: .queue(queue)) { _, _ in
        }
      }
      for number in 0..<3 { center.post(busy, number) }
      flush(center, keeping: owner)
    },
    Scenario(name: "sticky values removed", count: 100_000) { center, count in
      let topics: [NotifyTopic<Int>] = (0..<count).map { NotifyTopic(name: "\($0)", sticky: true) }
      for topic in topics { center.post(topic, 0) }
      for topic in topics { center.removeLastValue(of: topic) }
    },
    Scenario(name: "bridged names", count: 50_000) { center, count in
      for index in 0..<count {
        let name: Notification.Name = .init("bridged \(index)")
        let observer: any NSObjectProtocol = center.addObserver(
          forName: name,
          object: nil,
          queue: nil
        ) { _ in }
        center.post(name: name, object: nil)
        center.removeObserver(observer)
      }
    },
    Scenario(
      name: "bridged names at once",
      count: 50_000,
      allowance: foundationResidue(names: 50_000)
    ) { center, count in
      let tokens: [ObserverToken] = (0..<count).map { center.observe("bridged \($0)") { _ in } }
      withExtendedLifetime(tokens) {}
    },
    Scenario(
      name: "bridged blocks at once",
      count: 50_000,
      allowance: foundationResidue(names: 50_000)
    ) { center, count in
      let tokens: [any NSObjectProtocol] = (0..<count).map {
        center.addObserver(forName: .init("bridged \($0)"), object: nil, queue: nil) { _ in }
      }
      for token in tokens { center.removeObserver(token) }
    },
    Scenario(name: "threads that post once", count: 10_000) { center, count in
      for _ in 0..<count / 100 {
        for thread in (0..<100).map({ _ in JoinableThread { center.post(topic, 0) } }) {
          thread.join()
        }
      }
    },
  ]
  let mainActorScenario: Scenario = .init(name: "screens with queued calls", count: 100_000) {
    center,
    count in
    let screens: [Object] = (0..<count).map { _ in Object() }
    for screen in screens { center.observe(busy, owner: screen) { @MainActor _, _ in } }
    JoinableThread { center.post(busy, 0) }.join()
    center.post(busy, 1)
    center.post(name: .init(busy.name), object: nil, userInfo: [NotifyEvent.dataKey: 2])
    flush(center, keeping: screens as AnyObject)
  }
  let place: String = Thread.isMainThread ? "on the main thread" : "on another thread"
  for scenario in scenarios + (Thread.isMainThread ? [mainActorScenario] : []) {
    let count: Int = min(scenario.count, Settings.current.largestBurst)
    // The quickest of several runs, since the machine's other work only ever adds time.
    let tenth: Double =
      (0..<3).map { _ in measure(scenario, count: count / 10).seconds }.min() ?? 0
    let (seconds, bytes): (Double, Int) = measure(scenario, count: count)
    let growth: Double = seconds / tenth
    print(
      String(
        format:
          "memory: %d \(scenario.name), \(place): %+d bytes, %.2f s, %.1f× the time of a tenth",
        count,
        bytes,
        seconds,
        growth
      )
    )
    fflush(nil)
    if scenario.allowance > 0 {
      print("memory:   Foundation alone keeps \(scenario.allowance) bytes of that")
    }
    check(bytes - scenario.allowance < 1_000_000, "the heap did not return to its start")
    // Linear work comes to 10, and somewhat more once it outgrows the caches. Quadratic comes to 100.
    check(growth < 50, "the time grows faster than the work")
  }
}

/// What a Foundation center keeps after so many names were observed at once, with no `NotifyCenter`.
private func foundationResidue(names: Int) -> Int {
  let center: NotificationCenter = .init()
  let before: Int = heap_bytes_in_use()
  do {
    let tokens: [any NSObjectProtocol] = (0..<names).map {
      center.addObserver(forName: .init("bridged \($0)"), object: nil, queue: nil) { _ in }
    }
    for token in tokens { center.removeObserver(token) }
  }
  defer { withExtendedLifetime(center) {} }
  return heap_bytes_in_use() - before
}

/// Blocking, since the main thread's owners are freed there, and its queue doesn't run.
private func flush(_ center: NotifyCenter, keeping owner: AnyObject? = nil) {
  defer { withExtendedLifetime(owner) {} }
  check(center.flush(blockingUntil: .now() + 120), "the flush did not finish")
}

private func measure(_ scenario: Scenario, count: Int) -> (seconds: Double, bytes: Int) {
  let center: NotifyCenter =
    scenario.name.hasPrefix("bridged")
    ? NotifyCenter(bridging: NotificationCenter()) : NotifyCenter()
  let lasting: Object = .init()
  center.observe("in use", owner: lasting) { _, _ in }
  center.observe(.diagnostics, owner: lasting) { check($1.kind == .backlog, $1.description) }
  flush(center)
  let before: Int = heap_bytes_in_use()
  // Processor time, which other programs on the machine disturb far less than the clock.
  let start: clock_t = clock()
  scenario.work(center, count)
  for _ in 0..<100 { center.observe("in use") { _ in }.cancel() }
  flush(center)
  let seconds: Double = .init(clock() - start) / Double(CLOCKS_PER_SEC)
  defer { withExtendedLifetime((center, lasting)) {} }
  return (seconds, heap_bytes_in_use() - before)
}
