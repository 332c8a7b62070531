// Which of the public API's overloads adds an observer of each kind.

import Foundation
import PriorityTasks
import PubSub

extension RealCenter {
  func observe<Payload>(
    _ topic: NotifyTopic<Payload>,
    _ listener: Listener,
    _ label: @escaping @Sendable (Payload) -> Label
  ) -> ObserverToken {
    let observer = listener.observer
    let (from, rank, once) = (
      observer.sender.map(sender), NotifyCenter.Priority(observer.priority), observer.isOnce
    )
    let hear: @Sendable (Payload) throws -> Void = { try listener.hearOrThrow(label($0)) }
    // One line for all of a payload type, so that `unique` takes them for the same observation.
    let line: UInt = !observer.isUnique ? 2 : observer.topic == .anyOf ? 4 : 1
    if let actor = actor(observer.owner) {
      return observer.isAsync
        ? center.observe(topic, from: from, priority: rank, once: once, owner: actor, line: line) {
          try await listener.hearAsync(label($1))
        }
        : center.observe(topic, from: from, priority: rank, once: once, owner: actor, line: line) {
          try hear($1)
        }
    }
    let destination: NotifyCenter.Destination? =
      switch observer.place {
      case .postingThread: .postingThread
      case .mainQueue: .queue(.main)
      case .queue: .queue(stage.queue(.queue))
      case .operationQueue: .operationQueue(stage.operations)
      case .pool: .background
      case .mainActor, .actor: nil
      }
    switch (screen(observer.owner), observer.kind, destination, observer.isAsync) {
    case (nil, _, let place?, _):
      return center.observe(topic, from: from, priority: rank, once: once, on: place, handler: hear)
    case (nil, _, nil, false):
      return center.observe(topic, from: from, priority: rank, once: once) { @MainActor in
        try hear($0)
      }
    case (nil, _, nil, true):
      return center.observe(topic, from: from, priority: rank, once: once) { @MainActor in
        try await listener.hearAsync(label($0))
      }
    case (let screen?, .named, _, _):
      return center.addObserver(
        screen,
        name: observer.topic == .all ? nil : .init(topic.name),
        object: from
      ) { @MainActor in
        listener.hear(($1.userInfo?[NotifyEvent.dataKey] as? Parcel)?.label ?? Label())
      }
    case (let screen?, .subscription, let place?, _):
      return screen.subscribe(topic, from: from, priority: rank, on: place, line: line) {
        try hear($1)
      }
    case (let screen?, .subscription, nil, false):
      return screen.subscribe(topic, from: from, priority: rank, line: line) { @MainActor in
        try hear($1)
      }
    case (let screen?, .subscription, nil, true):
      return screen.subscribe(topic, from: from, priority: rank, line: line) { @MainActor in
        try await listener.hearAsync(label($1))
      }
    case (let screen?, _, let place?, false):
      return center.observe(
        topic,
        from: from,
        priority: rank,
        once: once,
        owner: screen,
        on: place,
        line: line
      ) { try hear($1) }
    case (let screen?, _, _?, true):
      return center.observe(
        topic,
        from: from,
        priority: rank,
        once: once,
        owner: screen,
        line: line
      ) { try await listener.hearAsync(label($1)) }
    case (let screen?, _, nil, false):
      return center.observe(
        topic,
        from: from,
        priority: rank,
        once: once,
        owner: screen,
        line: line
      ) { @MainActor in try hear($1) }
    case (let screen?, _, nil, true):
      return center.observe(
        topic,
        from: from,
        priority: rank,
        once: once,
        owner: screen,
        line: line
      ) { @MainActor in try await listener.hearAsync(label($1)) }
    }
  }

  @MainActor func observe(_ topic: MainActorTopic<Parcel>, _ listener: Listener) -> ObserverToken {
    let observer = listener.observer
    let (from, rank, once) = (
      observer.sender.map(sender), NotifyCenter.Priority(observer.priority), observer.isOnce
    )
    let line: UInt = observer.isUnique ? 3 : 2
    switch (screen(observer.owner), observer.kind, observer.isAsync) {
    case (nil, _, false):
      return center.observe(topic, from: from, priority: rank, once: once) {
        try listener.hearOrThrow($0.label)
      }
    case (nil, _, true):
      return center.observe(topic, from: from, priority: rank, once: once) {
        try await listener.hearAsync($0.label)
      }
    case (let screen?, .subscription, false):
      return screen.subscribe(topic, from: from, priority: rank, line: line) {
        try listener.hearOrThrow($1.label)
      }
    case (let screen?, .subscription, true):
      return screen.subscribe(topic, from: from, priority: rank, line: line) {
        try await listener.hearAsync($1.label)
      }
    case (let screen?, _, false):
      return center.observe(
        topic,
        from: from,
        priority: rank,
        once: once,
        owner: screen,
        line: line
      ) {
        try listener.hearOrThrow($1.label)
      }
    case (let screen?, _, true):
      return center.observe(
        topic,
        from: from,
        priority: rank,
        once: once,
        owner: screen,
        line: line
      ) {
        try await listener.hearAsync($1.label)
      }
    }
  }

  func observeMessages(_ listener: Listener) -> ObserverToken {
    let subject = listener.observer.sender.map(sender)
    func observe<Message: NotifyCenter.AsyncMessage & Labelled>(
      _ type: Message.Type
    ) -> ObserverToken
    where Message.Subject == Screen {
      center.addObserver(of: subject, for: type) { @MainActor in
        try? await listener.hearAsync($0.label)
      }
    }
    func observe<Topic: NamedTopic>(_: Topic.Type) -> ObserverToken {
      listener.observer.isAsync
        ? observe(AsyncParcel<Topic>.self)
        : center.addObserver(of: subject, for: MainActorParcel<Topic>.self) {
          listener.hear($0.label)
        }
    }
    return switch listener.observer.topic {
    case .one(0): observe(Parcel.self)
    case .one(1): observe(Topic1.self)
    default: observe(Topic2.self)
    }
  }

  func addTask<Payload>(
    _ name: String,
    _ policy: TaskFailurePolicy,
    _ listener: Listener,
    to tasks: TaskList<Payload>,
    _ label: @escaping @Sendable (Payload) -> Label
  ) {
    let (observer, rank) = (listener.observer, NotifyCenter.Priority(listener.observer.priority))
    switch (actor(observer.owner), screen(observer.owner), observer.isAsync) {
    case (let actor?, _, false):
      tasks.add(name, priority: rank, onFailure: policy, owner: actor) {
        try listener.hearOrThrow(label($1))
      }
    case (let actor?, _, true):
      tasks.add(name, priority: rank, onFailure: policy, timeout: .seconds(3600), owner: actor) {
        try await listener.hearAsync(label($1))
      }
    case (_, let screen?, false):
      tasks.add(name, priority: rank, onFailure: policy, owner: screen) { @MainActor in
        try listener.hearOrThrow(label($1))
      }
    case (_, let screen?, true) where observer.place == .mainActor:
      tasks.add(name, priority: rank, onFailure: policy, owner: screen) { @MainActor in
        try await listener.hearAsync(label($1))
      }
    case (_, let screen?, true):
      tasks.add(name, priority: rank, onFailure: policy, owner: screen) {
        try await listener.hearAsync(label($1))
      }
    case (nil, nil, false):
      tasks.add(name, priority: rank, onFailure: policy) { try listener.hearOrThrow(label($0)) }
    case (nil, nil, true):
      tasks.add(name, priority: rank, onFailure: policy) { try await listener.hearAsync(label($0)) }
    }
  }
}

extension _ListeningTopic {
  func withOptions(of observer: Observer) -> Self {
    let held: Self =
      switch observer.buffering {
      case .latest: latest
      case .newest(let count): buffered(newest: count)
      case .debounced(let pause, let maxWait):
        debounced(for: .milliseconds(pause), maxWait: .milliseconds(maxWait))
      case .throttled(let interval): throttled(for: .milliseconds(interval))
      case nil: self
      }
    return observer.isUnique ? held.unique : held
  }
}
