import Baselines
import Foundation
import PriorityTasks
import PubSub
import TypedObservers

let topicName: String = "benchmark.didHappen"
let notificationName: Notification.Name = .init(topicName)

extension NotifyTopic<Int> {
  static let didHappen: NotifyTopic = .init(name: topicName)
}

protocol Listening: AnyObject, Sendable {
  func didHappen(on thread: Int)
}

final class Listener: Listening, PubSubParticipant {
  let notifyCenter: NotifyCenter
  let counter: Tally.Counter

  init(_ center: NotifyCenter, _ counter: Tally.Counter) {
    notifyCenter = center
    self.counter = counter
  }

  func didHappen(on thread: Int) { counter.add(thread: thread) }
}

extension Tally.Counter {
  /// A Foundation-style handler, which takes its payload out of `userInfo`.
  var block: @Sendable (Notification) -> Void {
    { if let thread = $0.userInfo?["thread"] as? Int { add(thread: thread) } }
  }
}

extension Scene {
  static func typed(_ observers: Int) -> Scene {
    let (center, tally): (NotifyCenter, Tally) = (NotifyCenter(), Tally(observers: observers))
    let tokens: [ObserverToken] = tally.counters.map { counter in
      center.observe(.didHappen) { counter.add(thread: $0) }
    }
    return Scene(
      tally: tally,
      kept: tokens,
      churn: { center.observe(.didHappen) { _ in }.cancel() },
      post: typedPosts(to: center)
    )
  }

  /// Its work is to add an observer beside another, and to cancel it. Nobody posts.
  static var churning: Scene {
    let scene: Scene = typed(1)
    return Scene(tally: Tally(observers: 0), kept: [scene]) { [churn = scene.churn] count, _ in
      for _ in 0..<count { churn() }
    }
  }

  static func owned(_ observers: Int) -> Scene {
    withListeners(observers, post: typedPosts) { listener in
      listener.notifyCenter.observe(.didHappen, owner: listener) { $0.didHappen(on: $1) }
    }
  }

  static func protocolObservers(_ observers: Int) -> Scene {
    func notifications(to center: NotifyCenter) -> @Sendable (Int, Int) -> Void {
      { count, thread in
        for _ in 0..<count { center.notify(Listening.self) { $0.didHappen(on: thread) } }
      }
    }
    return withListeners(observers, post: notifications) {
      $0.notifyCenter.addObserver($0, for: Listening.self)
    }
  }

  static func tasks(_ observers: Int) -> Scene {
    let (center, tally): (NotifyCenter, Tally) = (NotifyCenter(), Tally(observers: observers))
    for (index, counter) in tally.counters.enumerated() {
      center.tasks(for: .didHappen).add("task \(index)", priority: .init(rawValue: index % 3)) {
        counter.add(thread: $0)
      }
    }
    return Scene(tally: tally, post: typedPosts(to: center))
  }

  static func subscribers(_ observers: Int) -> Scene {
    func publications(to center: NotifyCenter) -> @Sendable (Int, Int) -> Void {
      final class Publisher: PubSubParticipant {
        let notifyCenter: NotifyCenter
        init(_ center: NotifyCenter) { notifyCenter = center }
      }
      return { [publisher = Publisher(center)] count, thread in
        for _ in 0..<count { publisher.publish("benchmark.didHappen", data: thread) }
      }
    }
    return withListeners(observers, post: publications) {
      $0.subscribe("benchmark.didHappen") { me, event in
        if let thread = event.data as? Int { me.didHappen(on: thread) }
      }
    }
  }

  static func foundationSpellings(_ observers: Int) -> Scene {
    let (center, tally): (NotifyCenter, Tally) = (NotifyCenter(), Tally(observers: observers))
    for counter in tally.counters {
      center.addObserver(forName: notificationName, object: nil, queue: nil, using: counter.block)
    }
    return Scene(tally: tally) { count, thread in
      for _ in 0..<count {
        center.post(name: notificationName, object: nil, userInfo: ["thread": thread])
      }
    }
  }

  /// Ten observers of one sender, among `crowd` other names and as many other senders.
  static func filtered(crowd: Int) -> Scene {
    final class Sender: Sendable {}
    let (center, tally): (NotifyCenter, Tally) = (NotifyCenter(), Tally(observers: 10))
    var kept: [Any] = []
    for index in 0..<crowd {
      let other: Sender = .init()
      kept.append(other)
      kept.append(center.observe(.didHappen, from: other) { _ in preconditionFailure() })
      kept.append(center.observe("other.\(index)") { _ in preconditionFailure() })
    }
    let sender: Sender = .init()
    for counter in tally.counters {
      kept.append(center.observe(.didHappen, from: sender) { counter.add(thread: $0) })
    }
    return Scene(tally: tally, kept: kept) { count, thread in
      for _ in 0..<count { center.post(.didHappen, thread, from: sender) }
    }
  }

  static func foundation(_ observers: Int) -> Scene {
    let center: NotificationCenter = .init()
    let tally: Tally = .init(observers: observers)
    let tokens: [Any] = tally.counters.map {
      center.addObserver(forName: notificationName, object: nil, queue: nil, using: $0.block)
    }
    return Scene(tally: tally, kept: tokens) { count, thread in
      for _ in 0..<count {
        center.post(name: notificationName, object: nil, userInfo: ["thread": thread])
      }
    }
  }

  static func mutex(_ observers: Int) -> Scene {
    let (center, tally): (MutexCenter, Tally) = (MutexCenter(), Tally(observers: observers))
    for counter in tally.counters { center.observe(topicName) { counter.add(thread: $0) } }
    return Scene(
      tally: tally,
      churn: { center.cancel(topicName, id: center.observe(topicName) { _ in }) },
      post: { count, thread in for _ in 0..<count { center.post(topicName, thread) } }
    )
  }

  static func floor(_ observers: Int) -> Scene {
    let (loop, tally): (PlainLoop, Tally) = (PlainLoop(), Tally(observers: observers))
    for counter in tally.counters { loop.observe { counter.add(thread: $0) } }
    return Scene(tally: tally) { count, thread in for _ in 0..<count { loop.post(thread) } }
  }

  private static func typedPosts(to center: NotifyCenter) -> @Sendable (Int, Int) -> Void {
    { count, thread in for _ in 0..<count { center.post(.didHappen, thread) } }
  }

  private static func withListeners(
    _ observers: Int,
    post: (NotifyCenter) -> @Sendable (Int, Int) -> Void,
    register: (Listener) -> Void
  ) -> Scene {
    let (center, tally): (NotifyCenter, Tally) = (NotifyCenter(), Tally(observers: observers))
    let listeners: [Listener] = tally.counters.map { Listener(center, $0) }
    for listener in listeners { register(listener) }
    return Scene(tally: tally, kept: listeners, post: post(center))
  }
}
