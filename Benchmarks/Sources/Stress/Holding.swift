import Foundation
import NotifyCore

private struct Step: Sendable {
  let poster: Int
  /// Counts that poster's steps, from 1.
  let number: Int
}

private let (first, second): (NotifyTopic<Step>, NotifyTopic<Step>) = (
  .init(name: "first"), .init(name: "second")
)

/// Hears each poster's steps in order, and in the end its last.
private final class Follower: Sendable {
  let name: String
  let newest: [Count] = [Count(), Count()]
  private let maySkip: Bool
  private let tracked: Tracked = .init()

  init(_ name: String, maySkip: Bool) { (self.name, self.maySkip) = (name, maySkip) }

  func hear(_ step: Step) {
    let previous: Int = newest[step.poster].value
    check(
      maySkip ? step.number > previous : step.number == previous + 1,
      "\(name) heard \(step.number) after \(previous)"
    )
    newest[step.poster].add(step.number - previous)
  }
}

/// Two threads post, while two more pause and resume the owner, flush its tokens and trace its topics.
func raceHoldsAndReleases(_ center: NotifyCenter) {
  let (owner, stepCount, finished): (Tracked, Int, Count) = (Tracked(), 100, Count())
  let (topic, queue): (NotifyTopic<Step>, DispatchQueue) = (
    first.or(second), DispatchQueue(label: "holding")
  )
  let keyed: NotifyTopic<Step> = topic.per(\.poster)
  let throttled: NotifyTopic<Step> = keyed.throttled(for: .microseconds(50))
  let whole: [Follower] = ["inline", "main actor", "queue", "async"].map {
    Follower($0, maySkip: false)
  }
  let calm: [Follower] = ["latest", "throttled", "throttled async", "debounced"].map {
    Follower($0, maySkip: true)
  }
  let tokens: [ObserverToken] = [
    center.observe(topic, owner: owner) { whole[0].hear($1) },
    center.observe(topic, owner: owner) { @MainActor in whole[1].hear($1) },
    center.observe(topic, owner: owner, on: .queue(queue)) { whole[2].hear($1) },
    center.observe(topic, owner: owner) { (_, step) async in whole[3].hear(step) },
    center.observe(keyed.latest, owner: owner) { calm[0].hear($1) },
    center.observe(throttled, owner: owner) { @MainActor in calm[1].hear($1) },
    center.observe(throttled, owner: owner) { (_, step) async in calm[2].hear(step) },
    center.observe(keyed.debounced(for: .microseconds(50)), owner: owner) { calm[3].hear($1) },
  ]
  // These two share their queued calls, which a flush takes apart.
  let sharing: [Follower] = ["leader", "follower"].map { Follower($0, maySkip: false) }
  let sharingTokens: [ObserverToken] = sharing.map { follower in
    center.observe(NotifyTopic<Step>(name: "shared call"), owner: owner, on: .queue(queue)) {
      follower.hear($1)
    }
  }
  let posters: [JoinableThread] = (0..<2).map { poster in
    JoinableThread {
      for number in 1...stepCount {
        let step: Step = .init(poster: poster, number: number)
        center.post(number.isMultiple(of: 2) ? first : second, step)
        center.post(NotifyTopic(name: "shared call"), step)
        if number.isMultiple(of: 10) { sched_yield() }
      }
      finished.add()
    }
  }
  let meddlers: [JoinableThread] = (0..<2).map { _ in
    JoinableThread {
      while finished.value < 2 {
        let tracing: ObserverToken = center.trace(first) { check($0.topicName == "first", "\($0)") }
        center.pause(owner)
        sched_yield()
        (tokens + sharingTokens).randomElement()?.flush()
        center.resume(owner)
        tracing.cancel()
        sched_yield()
      }
    }
  }
  for thread in posters + meddlers { thread.join() }
  wait { await center.flush() }
  for follower in whole + calm + sharing {
    let last: [Int] = follower.newest.map(\.value)
    check(last == [stepCount, stepCount], "\(follower.name) ended on \(last)")
  }
  center.removeObserver(owner)
}
