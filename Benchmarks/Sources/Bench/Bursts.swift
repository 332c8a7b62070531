import Foundation
import PriorityTasks
import Synchronization

/// Counts calls from any thread, and tells when a burst has been handled.
final class Arrivals: Sendable {
  private let remaining: Atomic<Int> = .init(0)
  private let done: DispatchSemaphore = .init(value: 0)

  func expect(_ count: Int) { remaining.store(count, ordering: .sequentiallyConsistent) }

  func arrive() {
    if remaining.subtract(1, ordering: .acquiringAndReleasing).newValue == 0 { done.signal() }
  }

  func wait(servingMainQueue: Bool) {
    guard servingMainQueue else { return done.wait() }
    while done.wait(timeout: .now()) == .timedOut { serveMainQueue() }
  }
}

private final class Receiver: Sendable {
  let arrivals: Arrivals

  init(_ arrivals: Arrivals) { self.arrivals = arrivals }
}

private actor ReceivingActor {
  let arrivals: Arrivals

  init(_ arrivals: Arrivals) { self.arrivals = arrivals }

  func receive() { arrivals.arrive() }
}

/// Bursts of posts whose calls run elsewhere. The time is the process's, for each post.
enum Bursts {
  enum Target {
    case mainActor, serialQueue, actor, asyncTask, asyncHandler
  }

  private static var size: Int { 500 }

  static func ours(_ target: Target, _ count: Int) -> Contestant {
    let (center, topic): (NotifyCenter, NotifyTopic<Int>) = (.default, .init(name: freshName()))
    let (arrivals, queue): (Arrivals, DispatchQueue) = (Arrivals(), DispatchQueue(label: "bench"))
    let owners: [any Sendable] = (0..<count).map { index in
      let (owner, actor): (Receiver, ReceivingActor) = (
        Receiver(arrivals), ReceivingActor(arrivals)
      )
      switch target {
      case .mainActor:
        center.observe(topic, owner: owner) { @MainActor me, _ in me.arrivals.arrive() }
      case .serialQueue:
        center.observe(topic, owner: owner, on: .queue(queue)) { me, _ in me.arrivals.arrive() }
      case .actor: center.observe(topic, owner: actor) { me, _ in me.receive() }
      case .asyncTask:
        center.tasks(for: topic).add("\(index)", owner: owner) { (me, _) async in
          me.arrivals.arrive()
        }
      case .asyncHandler:
        center.observe(topic, owner: owner) { (me, _) async in me.arrivals.arrive() }
      }
      return (owner, actor)
    }
    return contestant(target, arrivals, callsPerPost: count, keeping: owners) {
      center.post(topic, $0)
    }
  }

  static func foundation(_ target: Target, _ count: Int) -> Contestant {
    let (name, tokens): (Notification.Name, FoundationTokens) = (.init(freshName()), .init())
    let (arrivals, queue): (Arrivals, DispatchQueue) = (
      Arrivals(), target == .mainActor ? .main : DispatchQueue(label: "bench")
    )
    func observe(_ call: @escaping @Sendable (Int) -> Void) {
      tokens.tokens.append(
        NotificationCenter.default.addObserver(forName: name, object: nil, queue: nil) {
          if let value = $0.userInfo?["value"] as? Int { call(value) }
        }
      )
    }
    let (owners, actors): ([Receiver], [ReceivingActor]) = (
      (0..<count).map { _ in Receiver(arrivals) }, (0..<count).map { _ in ReceivingActor(arrivals) }
    )
    switch target {
    case .mainActor, .serialQueue:
      for owner in owners {
        observe { [weak owner] _ in queue.async { [weak owner] in owner?.arrivals.arrive() } }
      }
    case .actor:
      for actor in actors {
        observe { [weak actor] _ in Task { [weak actor] in await actor?.receive() } }
      }
    case .asyncTask, .asyncHandler:
      // A list's tasks share one consumer, and each handler has its own.
      for group in target == .asyncTask ? [owners] : owners.map({ [$0] }) {
        let steps: [@Sendable () async -> Void] = group.map { owner in
          { [weak owner] in owner?.arrivals.arrive() }
        }
        let (posts, feed): (AsyncStream<Int>, AsyncStream<Int>.Continuation) =
          AsyncStream.makeStream()
        Task.detached { for await _ in posts { for step in steps { await step() } } }
        observe { feed.yield($0) }
      }
    }
    return contestant(target, arrivals, callsPerPost: count, keeping: (owners, actors, tokens)) {
      NotificationCenter.default.post(name: name, object: nil, userInfo: ["value": $0])
    }
  }

  /// Each burst ends with one call for each observer.
  static func latest(_ count: Int) -> Contestant {
    let (topic, arrivals): (NotifyTopic<Int>, Arrivals) = (.init(name: freshName()), Arrivals())
    let owners: [Receiver] = (0..<count).map { _ in Receiver(arrivals) }
    for owner in owners {
      NotifyCenter.default.observe(topic.latest, owner: owner) { @MainActor in
        if $1 == size - 1 { $0.arrivals.arrive() }
      }
    }
    return contestant(
      .mainActor,
      arrivals,
      callsPerPost: nil,
      callsPerBurst: count,
      keeping: owners
    ) { NotifyCenter.default.post(topic, $0) }
  }

  /// A producer that waits for an actor's call after each post, or else awaits the actor itself.
  static func awaited(throughCenter: Bool) -> Contestant {
    let (topic, arrivals): (NotifyTopic<Int>, Arrivals) = (.init(name: freshName()), Arrivals())
    let (name, tokens): (Notification.Name, FoundationTokens) = (.init(freshName()), .init())
    let actor: ReceivingActor = .init(arrivals)
    NotifyCenter.default.observe(topic, owner: actor) { me, _ in me.receive() }
    tokens.tokens.append(
      NotificationCenter.default.addObserver(forName: name, object: nil, queue: nil) {
        [weak actor] in
        let reply: CheckedContinuation<Void, Never>? =
          $0.userInfo?["reply"] as? CheckedContinuation<Void, Never>
        Task { [weak actor] in
          await actor?.receive()
          reply?.resume()
        }
      }
    )
    return { count in
      defer { withExtendedLifetime((tokens, actor)) {} }
      arrivals.expect(count)
      return processorSeconds {
        Task.detached {
          for value in 0..<count {
            if throughCenter {
              _ = try? await NotifyCenter.default.postAndWait(topic, value)
            } else {
              await withCheckedContinuation { (reply: CheckedContinuation<Void, Never>) in
                NotificationCenter.default.post(name: name, object: nil, userInfo: ["reply": reply])
              }
            }
          }
        }
        arrivals.wait(servingMainQueue: false)
      } / Double(count)
    }
  }

  private static func contestant(
    _ target: Target,
    _ arrivals: Arrivals,
    callsPerPost: Int?,
    callsPerBurst: Int = 0,
    keeping kept: Any,
    post: @escaping @Sendable (Int) -> Void
  ) -> Contestant {
    { bursts in
      defer { withExtendedLifetime(kept) {} }
      return processorSeconds {
        for _ in 0..<bursts {
          arrivals.expect(callsPerPost.map { $0 * size } ?? callsPerBurst)
          // The main thread is busy during a burst, and does its share afterwards.
          let posted: DispatchSemaphore = .init(value: 0)
          DispatchQueue.global().async {
            for value in 0..<size { post(value) }
            posted.signal()
          }
          posted.wait()
          arrivals.wait(servingMainQueue: target == .mainActor)
        }
      } / Double(bursts * size)
    }
  }
}
