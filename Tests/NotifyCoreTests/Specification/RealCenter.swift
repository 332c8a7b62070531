import Foundation
import PriorityTasks
import PubSub
import TestSupport
import TypedObservers

/// Takes a history's steps on a real center, through its public API.
///
/// Unchecked: the stage lets one thread at a time take steps, and the pool uses only the logs.
final class RealCenter: @unchecked Sendable {
  final class Parcel: Sendable {
    let label: Label
    private let probe: Probe

    init(_ label: Label, _ probe: Probe) { (self.label, self.probe) = (label, probe) }
  }

  protocol Listening: AnyObject, Sendable {
    var listener: Log<Listener> { get }
  }

  final class Screen: PubSubParticipant, Listening {
    let notifyCenter: NotifyCenter
    /// The last is for its protocol observer.
    let listener = Log<Listener>()
    private let probe: Probe

    init(_ center: NotifyCenter, _ probe: Probe = Probe()) {
      (notifyCenter, self.probe) = (center, probe)
    }
  }

  /// What a handler captures.
  struct Listener: Sendable {
    unowned let real: RealCenter
    let observer: Observer
    let number: Int
    let probe: Probe

    func hear(_ label: Label) {
      real.note(
        "#\(observer.id) heard \(label)\(Task.isCancelled ? ", cancelled" : "")",
        by: observer
      )
      for step in observer.reactions(to: label, isOnMainActor: isOnMainActor)
      where Stage.here != .pool {
        real.take(step, after: label)
      }
    }

    func hearOrThrow(_ label: Label) throws {
      hear(label)
      if observer.throwsError { throw Failure() }
    }

    nonisolated(nonsending) func hearAsync(_ label: Label) async throws {
      real.stage.noteAsyncCall()
      hear(label)
      if observer.flushes { real.beginInnerFlush() }
      if observer.body == .suspending {
        await real.stage.suspend(at: observer.place, number: number)
        real.note(
          "#\(observer.id) \(Task.isCancelled ? "was cancelled" : "finished")",
          by: observer
        )
      }
      if observer.throwsError { throw Failure() }
    }
  }

  /// Something that must be freed by the end, and on the main actor if it belongs there.
  struct Fate {
    let name: String
    var belongsToMainActor = false
    var label: Label?
    let freedAt = Log<Place?>()

    func makeProbe() -> Probe { Probe { [freedAt] _ in freedAt.add(Stage.here) } }
  }

  let stage: Stage
  private(set) var fates: [Fate] = []
  private(set) var streams: [(id: Int, labels: @Sendable () async -> [Label])] = []
  /// For each flush that a handler has begun, whether it has returned.
  let innerFlushes = Log<Log<Void>>()
  private let events = Log<(place: String, event: String)>()
  private var tokens: [Int: [ObserverToken]] = [:]
  private var (screens, senders): ([Int: Screen], [Int: Screen]) = ([:], [:])
  private var actors: [Int: (actor: Worker, fate: Fate)] = [:]
  private var ownerless: Set<Int> = []
  private var taskOwners: Set<Owner> = []
  private var observerCount = 0

  init(_ stage: Stage) { self.stage = stage }

  var center: NotifyCenter { stage.center }

  func takeTranscript() -> Transcript {
    Dictionary(grouping: events.take(), by: \.place).mapValues { $0.map(\.event) }
  }

  func note(_ event: String, by observer: Observer? = nil) {
    let here = Stage.here
    events.add(
      (
        here == .pool ? "pool, #\(observer?.id ?? 0)" : here.map { "\($0)" } ?? "another thread",
        event
      )
    )
  }

  /// Ends what the history has left.
  func releaseEverything() {
    for topic in 0..<3 {
      center.tasks(for: self.topic(topic)).removeAll()
      center.removeLastValue(of: self.topic(topic))
    }
    (tokens, screens, senders, actors) = ([:], [:], [:], [:])
  }

  func take(_ step: Step, after label: Label) {
    stage.settlePool()
    switch step {
    case .add(let observer): add(observer)
    case .post(let post): self.post(post, label.causing(post))
    case .postFromAnotherThread(let post):
      let posted = Gate()
      stage.otherThread.async {
        self.post(post, label.causing(post))
        posted.open()
      }
      posted.block()
    case .nested(let depth, let steps):
      // A thread's posts to all centers count, so those of another keep the history's own apart.
      NotifyCenter().nest(depth) { for step in steps { self.take(step, after: label) } }
    case .cancel(let id): for token in tokens[id] ?? [] { token.cancel() }
    case .dropToken(let id): if ownerless.contains(id) { _ = tokens.removeValue(forKey: id) }
    case .removeObserver(.screen(let number)): screens[number].map(center.removeObserver)
    case .removeObserver(.actor(let number)): (actors[number]?.actor).map(center.removeObserver)
    case .unsubscribeAll(let number): screens[number]?.unsubscribeAll()
    case .release(let owner) where taskOwners.contains(owner): break
    case .release(.screen(let number)): _ = screens.removeValue(forKey: number)
    case .release(.actor(let number)):
      guard let fate = actors.removeValue(forKey: number)?.fate else { break }
      stage.wait(for: "a released actor") { !fate.freedAt.values.isEmpty }
    case .releaseSender(let number): _ = senders.removeValue(forKey: number)
    case .removeTask(let name, let topic): center.tasks(for: self.topic(topic)).remove(name)
    case .cancelPendingRuns(let topic): center.tasks(for: self.topic(topic)).cancelPendingRuns()
    case .removeLastValue(let topic):
      note(
        "removed \(center.removeLastValue(of: self.topic(topic))?.label.description ?? "nothing")"
      )
    case .countObservers(let topic): note("counted \(center.observerCount(for: self.topic(topic)))")
    case .pause(let owner): (screen(owner) ?? actor(owner) as AnyObject?).map(center.pause)
    case .resume(let owner): (screen(owner) ?? actor(owner) as AnyObject?).map { center.resume($0) }
    case .flushToken(let id): for token in tokens[id] ?? [] { token.flush() }
    case .advanceClock(let milliseconds): stage.clock.advance(milliseconds: milliseconds)
    case .blockingFlush:
      if !center.flush(blockingUntil: Stage.deadline) {
        stage.faults.add("the blocking flush failed")
      }
    case .run, .finish, .begin: preconditionFailure("This step needs an await.")
    }
    stage.settlePool()
  }

  /// The task that it starts is part of the caller's call.
  func beginInnerFlush() {
    guard #available(macOS 26, iOS 26, tvOS 26, watchOS 26, visionOS 26, *) else { return }
    let returned = Log<Void>()
    innerFlushes.add(returned)
    Task.immediate { [center] in returned.add(await center.flush()) }
    stage.settlePool()
  }

  // MARK: Posting

  func topic(_ number: Int, isSticky: Bool = false) -> NotifyTopic<Parcel> {
    NotifyTopic(name: number == 0 ? Parcel.name.rawValue : "topic \(number)", sticky: isSticky)
  }

  func parcel(_ label: Label, isKept: Bool) -> Parcel {
    Parcel(label, track(Fate(name: "payload \(label)", label: isKept ? nil : label)))
  }

  private func post(_ post: Post, _ label: Label) {
    let (topic, sender) = (
      topic(post.topic, isSticky: post.way == .sticky), post.sender.map(sender)
    )
    let parcel = parcel(label, isKept: false)
    switch post.way {
    case .typed, .sticky: center.post(topic, parcel, from: sender)
    case .published: sender?.publish(topic, parcel)
    case .foundationStyle:
      center.post(name: .init(topic.name), object: sender, userInfo: [NotifyEvent.dataKey: parcel])
    case .message: postMessage(parcel, to: post.topic, from: sender)
    case .notify: center.notify(Listening.self) { $0.listener.values.last?.hear(label) }
    }
    note("posted \(label)")
  }

  // MARK: Adding

  private func add(_ observer: Observer) {
    let isOnMainActor = observer.place == .mainActor
    let probe = track(
      Fate(name: "the captures of #\(observer.id)", belongsToMainActor: isOnMainActor)
    )
    let listener = Listener(real: self, observer: observer, number: observerCount, probe: probe)
    observerCount += 1
    if observer.owner == nil { ownerless.insert(observer.id) }
    let label: @Sendable (NotifyEvent) -> Label = { ($0.data as? Parcel)?.label ?? Label() }
    switch observer.topic {
    case _ where observer.kind == .message:
      tokens[observer.id, default: []].append(observeMessages(listener))
    case _ where observer.isConfined: addConfined(listener)
    case .either:
      let isSticky = observer.isSticky
      add(listener, to: topic(0, isSticky: isSticky).or(topic(1, isSticky: isSticky))) { $0.label }
    case .one(let number):
      add(listener, to: topic(number, isSticky: observer.isSticky)) { $0.label }
    case .anyOf:
      let isSticky = observer.isSticky
      add(listener, to: .anyOf(topic(0, isSticky: isSticky), topic(1, isSticky: isSticky)), label)
    case .all: add(listener, to: .all, label)
    case .aProtocol:
      guard let screen = screen(observer.owner) else { return }
      let isAdded = center.observers(for: Listening.self).contains { $0 === screen }
      if !isAdded || screen.listener.values.last?.observer.priority != observer.priority {
        screen.listener.add(listener)
      }
      center.addObserver(screen, for: Listening.self, priority: .init(observer.priority))
    }
    stage.noteNewLane(at: observer.place, tokens[observer.id]?.last)
  }

  private func add<Payload>(
    _ listener: Listener,
    to base: NotifyTopic<Payload>,
    _ label: @escaping @Sendable (Payload) -> Label
  ) {
    let observer = listener.observer
    var topic = observer.hearsEvenPostsOnly ? base.filter { label($0).isEven } : base
    if observer.isKeyed { topic = topic.per { label($0).key } }
    topic = topic.withOptions(of: observer)
    if case .task(let name, let stopsList) = observer.kind {
      observer.owner.map { _ = taskOwners.insert($0) }
      return addTask(
        name,
        stopsList ? .stop : .continue,
        listener,
        to: center.tasks(for: topic),
        label
      )
    }
    if observer.kind == .stream {
      let stream = center.stream(topic, from: observer.sender.map(sender))
      // A cancelled reader still gets what is unread, unless the stream has keys.
      return streams.append(
        (
          observer.id,
          {
            await Task {
              if !observer.isKeyed { withUnsafeCurrentTask { $0?.cancel() } }
              return await stream.reduce(into: []) { $0.append(label($1)) }
            }.value
          }
        )
      )
    }
    let token = observe(topic, listener, label)
    tokens[observer.id, default: []].append(token)
  }

  private func addConfined(_ listener: Listener) {
    let observer = listener.observer
    let topics = (observer.topics ?? []).map { MainActorTopic<Parcel>(name: self.topic($0).name) }
    var topic = topics.dropFirst().reduce(topics[0]) { $0.or($1) }
    let check: @Sendable () -> Void = { [faults = stage.faults] in
      if !isOnMainActor { faults.add("a closure ran off the main actor") }
    }
    if observer.hearsEvenPostsOnly {
      topic = topic.filter {
        check()
        return $0.label.isEven
      }
    }
    if observer.isKeyed {
      topic = topic.per {
        check()
        return $0.label.key
      }
    }
    let token = MainActor.assumeIsolated { [topic] in
      observe(topic.withOptions(of: observer), listener)
    }
    tokens[observer.id, default: []].append(token)
  }

  // MARK: Objects

  func screen(_ owner: Owner?) -> Screen? {
    guard case .screen(let number) = owner else { return nil }
    return screens[
      number,
      setDefault: Screen(center, track(Fate(name: "screen \(number)", belongsToMainActor: true)))
    ]
  }

  func actor(_ owner: Owner?) -> Worker? {
    guard case .actor(let number) = owner else { return nil }
    let fate = Fate(name: "actor \(number)")
    return actors[number, setDefault: (Worker(track(fate), on: stage.queue(.actor(number))), fate)]
      .actor
  }

  func sender(_ number: Int) -> Screen {
    senders[number, setDefault: Screen(center, track(Fate(name: "sender \(number)")))]
  }

  private func track(_ fate: Fate) -> Probe {
    fates.append(fate)
    return fate.makeProbe()
  }
}
