import Foundation
import PriorityTasks

/// Every kind of operation at once, on more threads than cores.
func runMixedPhase(seconds: Double) {
  let center: NotifyCenter = runWorkers(seconds: seconds)
  let didRelease: Bool = eventually {
    center.observe("in use") { _ in }.cancel()
    // The last version of the contested task is still registered.
    return Tracked.alive.value <= 1
  }
  check(didRelease, "\(Tracked.alive.value) owners, senders or captures were never released")
  center.tasks(for: .shared).removeAll()
  check(eventually { Tracked.alive.value == 0 }, "a task's captures were never released")
  print("mixed: all \(Tracked.made.value) owners, senders and captures were released")
}

private func runWorkers(seconds: Double) -> NotifyCenter {
  let world: World = .init()
  let deadline: ContinuousClock.Instant = .now + .seconds(seconds)
  let workers: [Worker] = (0..<World.workerCount).map { Worker(id: $0, world: world) }
  let threads: [JoinableThread] = workers.map { worker in
    JoinableThread { worker.run(until: deadline) }
  }
  for thread in threads { thread.join() }
  wait { await world.center.flush() }

  let posts: [Int] = workers.map(\.posts)
  for witness in world.witnesses {
    let heard: [Int] = witness.heard.map(\.value)
    check(heard == posts, "\(witness.name) heard \(heard) of \(posts)")
  }
  let operations: [String] = Worker.Operation.allCases.map { operation in
    let count: Int = workers.reduce(0) { $0 + $1.performed[operation, default: 0] }
    check(count > 0, "\(operation) never ran; allow more time")
    return "\(count) \(operation)"
  }
  print("mixed: \(workers.count) threads did \(operations.joined(separator: ", "))")
  print(
    "mixed: \(world.witnesses.count) lasting observers each heard all \(posts.reduce(0, +)) posts, in order"
  )
  return world.center
}
