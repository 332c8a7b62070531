import Foundation
import PriorityTasks
import ProcessProbe
import TypedObservers

private protocol Pinged: AnyObject, Sendable {}

extension Tracked: Pinged {}

private enum Progress {
  case made, none
  /// The post is freeing a cancelled observer, and the writer was stopped holding glibc's lock.
  case waitingInAllocator
}

/// Stops a writer at arbitrary instructions, and checks that posts go on.
func runSuspensionPhase(seconds: Double) {
  let center: NotifyCenter = .init(bridging: NotificationCenter())
  let topic: NotifyTopic<Int> = .init(name: "busy")
  let (lasting, rounds, writes, stop): (Tracked, Count, Count, Count) = (
    Tracked(), Count(), Count(), Count()
  )
  center.observe(topic, owner: lasting) { me, _ in me.calls.add() }
  center.tasks(for: topic).add("task") { _ in lasting.calls.add() }
  center.addObserver(lasting, for: Pinged.self)

  let poster: JoinableThread = JoinableThread {
    while stop.value == 0 {
      center.post(topic, 0)
      center.notify(Pinged.self) { if $0 === lasting { lasting.calls.add() } }
      check(lasting.calls.value == 3 * rounds.add(), "a post missed a lasting observer")
    }
  }
  let writer: JoinableThread = JoinableThread {
    while stop.value == 0 {
      let (owner, number): (Tracked, Int) = (Tracked(), writes.add())
      center.observe(topic, priority: .init(rawValue: number % 3), owner: owner) { me, _ in
        me.calls.add()
      }
      center.observe("name \(number)", owner: owner) { _, _ in }
      center.addObserver(owner, for: Pinged.self)
      center.tasks(for: topic).add("task") { _ in lasting.calls.add() }
      center.removeObserver(owner)
    }
  }

  var generator: SeededGenerator = .init(state: Settings.current.seed)
  var (suspensions, allocatorWaits): (Int, Int) = (0, 0)
  let deadline: ContinuousClock.Instant = .now + .seconds(seconds)
  // Fewer stops say too little about how often a post waits.
  while .now < deadline || suspensions < 1_000 {
    usleep(.random(in: 0..<200, using: &generator))
    suspend_thread(writer.handle)
    let before: Int = rounds.value
    let progress: Progress = awaitProgress(of: poster) { rounds.value > before + 500 }
    resume_thread()
    check(progress != .none, "a suspended writer stopped the posts")
    suspensions += 1
    if progress == .waitingInAllocator { allocatorWaits += 1 }

    // A reader stopped inside its read leaves the writer loans to settle, confirmed or not.
    usleep(.random(in: 0..<200, using: &generator))
    suspend_thread(poster.handle)
    usleep(50)
    resume_thread()
  }
  stop.add()
  for thread in [poster, writer] { thread.join() }
  print(
    """
    suspension: a writer was stopped \(suspensions) times in \(writes.value) rounds of writes. Posts \
    went on \(suspensions - allocatorWaits) times, and waited inside the allocator \(allocatorWaits) times
    """
  )
  check(allocatorWaits * 20 < suspensions, "posts depend on the allocator too often")
}

private func awaitProgress(of poster: JoinableThread, _ hasProgressed: () -> Bool) -> Progress {
  var timesInAllocator: Int = 0
  for _ in 0..<500 {
    if eventually(within: .milliseconds(20), hasProgressed) { return .made }
    timesInAllocator = thread_is_in_allocator(poster.handle) ? timesInAllocator + 1 : 0
    if timesInAllocator == 3 { return .waitingInAllocator }
  }
  return .none
}
