import TestSupport

/// Makes a random history. Each seed leaves out some of the features, so that the others meet often.
struct HistoryGenerator {
  private var generator: SeededGenerator
  private var lastID = 0
  private var observerIDs = [0]
  private var (places, bufferings): ([Place], [Observer.Buffering?]) = ([], [])
  private var (topicCount, ownerCount, taskOdds, reactionOdds, uniqueOdds) = (1, 1, 1, 1, 1)
  private var (keyOdds, holdingOdds) = (1, 1)

  static func history(seed: UInt64) -> [Step] {
    var maker = HistoryGenerator(seed: seed)
    return (0..<8).map { _ in .add(maker.observer()) } + (0..<100).map { _ in maker.step() }
  }

  private init(seed: UInt64) {
    generator = SeededGenerator(seed: seed)
    places =
      [.mainActor]
      + [
        .mainActor, .mainActor, .mainQueue, .postingThread, .queue, .operationQueue, .actor(0),
        .actor(1), .pool,
      ].filter { _ in oneIn(2) }
    bufferings =
      [nil]
      + [
        nil, nil, .latest, .newest(2), .debounced(milliseconds: 100, maxWait: 150),
        .debounced(milliseconds: 250, maxWait: 2500), .throttled(milliseconds: 150),
        .throttled(milliseconds: 300),
      ].filter { _ in oneIn(2) }
    (topicCount, ownerCount) = (pick([2, 3]), pick([1, 2, 3]))
    (taskOdds, reactionOdds, uniqueOdds) = (
      pick([2, 5, 1000]), pick([2, 4, 1000]), pick([1, 2, 8])
    )
    (keyOdds, holdingOdds) = (pick([2, 4, 1000]), pick([6, 10, 1000]))
  }

  private mutating func step() -> Step {
    guard !oneIn(holdingOdds) else { return holding() }
    return switch number(below: 42) {
    case 0..<5: .add(observer())
    case 5..<14: .post(post())
    case 14..<20: .postFromAnotherThread(post())
    case 20..<24:
      .run(pick(places.map { $0 == .mainQueue || $0 == .postingThread ? .mainActor : $0 }))
    case 24..<28: .finish(pick([.mainActor, .mainActor, .actor(0), .actor(1), .pool]))
    case 28..<31: .advanceClock(milliseconds: pick([50, 100, 200]))
    case 31: .begin(pick([.flush, .untilIdle]))
    case 32:
      .begin(
        .postAndWait(
          Post(id: newID(), topic: number(below: topicCount), way: pick([.typed, .sticky]))
        )
      )
    case 33: .blockingFlush
    case 34:
      pick([
        .countObservers(topic: number(below: topicCount)),
        .removeLastValue(topic: number(below: topicCount)),
      ])
    case 35:
      pick([
        .cancelPendingRuns(topic: number(below: topicCount)), .releaseSender(number(below: 2)),
        .release(.actor(number(below: 2))),
      ])
    case 36: .removeTask(pick(["a", "b", "c"]), topic: number(below: topicCount))
    case 37..<39:
      .nested(depth: pick([62, 63, 64, 64]), (0...number(below: 5)).map { _ in reaction() })
    default: ending()
    }
  }

  private mutating func holding() -> Step {
    let owner = pick([
      .screen(0), .screen(number(below: ownerCount)), Owner.actor(number(below: 2)),
    ])
    return pick([.pause(owner), .resume(owner), .flushToken(observer: pick(observerIDs))])
  }

  private mutating func ending() -> Step {
    let (id, screen) = (pick(observerIDs), number(below: ownerCount))
    return pick([
      .cancel(observer: id), .cancel(observer: id), .dropToken(observer: id),
      .release(.screen(screen)),
      .unsubscribeAll(screen: screen),
      .removeObserver(pick([.screen(screen), .actor(screen % 2)])),
    ])
  }

  private mutating func post() -> Post {
    let way = pick([
      Post.Way.typed, .typed, .typed, .sticky, .sticky, .published, .foundationStyle,
      .foundationStyle, .notify, .message, .message,
    ])
    return Post(
      id: newID(),
      topic: number(below: topicCount),
      way: way,
      sender: way == .published || oneIn(2) ? number(below: 2) : nil
    )
  }

  private mutating func observer(isReaction: Bool = false) -> Observer {
    var new = Observer(id: newID(), topic: .one(number(below: topicCount)), place: pick(places))
    observerIDs.append(new.id)
    new.owner = .screen(number(below: ownerCount))
    // One that a handler adds may be added many times, and the pool's transcript is by observer.
    if isReaction, new.place == .pool || new.place == .postingThread { new.place = .mainActor }
    if case .actor(let number) = new.place { new.owner = .actor(number) }
    if new.place == .mainActor || new.place == .pool || new.owner == .actor(0)
      || new.owner == .actor(1), oneIn(3)
    {
      new.body = pick([.asynchronous, .suspending])
      new.flushes = new.body == .suspending && new.place != .pool && oneIn(3)
    }
    new.throwsError = oneIn(6)
    (new.priority, new.hearsEvenPostsOnly) = (pick([-1, 0, 0, 1]), oneIn(6))
    if !isReaction, oneIn(reactionOdds) {
      new.reactions = (0...number(below: 2)).map { _ in reaction() }
    }
    if oneIn(taskOdds) { return task(like: new, isReaction: isReaction) }
    (new.buffering, new.isOnce, new.isSticky, new.isUnique) = (
      pick(bufferings), oneIn(8), oneIn(3), oneIn(uniqueOdds)
    )
    new.sender = oneIn(5) ? number(below: 2) : nil
    if oneIn(5) {
      (new.topic, new.isSticky) = pick([
        (.all, false), (.anyOf, false), (.anyOf, true), (.either, false), (.either, true),
      ])
    }
    new.isKeyed = new.buffering != nil && oneIn(keyOdds)
    new.isConfined =
      new.place == .mainActor && !new.isSticky && new.topics != nil && new.topic != .anyOf
      && oneIn(4)
    switch (number(below: 12), new.place) {
    case (0..<2, .mainActor), (0..<2, .postingThread): (new.owner, new.isUnique) = (nil, false)
    case (2..<4, .mainActor), (2..<4, .queue): (new.kind, new.isOnce) = (.subscription, false)
    case (4, .mainActor) where new.topics?.count != 2:
      new = Observer(
        id: new.id,
        kind: .named,
        topic: new.topic,
        place: .mainActor,
        owner: new.owner,
        sender: new.sender,
        reactions: new.reactions
      )
    case (5, _) where !isReaction:
      new = Observer(
        id: new.id,
        kind: .protocolObserver,
        topic: .aProtocol,
        place: .postingThread,
        owner: .screen(number(below: ownerCount)),
        priority: new.priority,
        reactions: new.reactions
      )
    case (6, _) where !isReaction:
      new = Observer(
        id: new.id,
        kind: .stream,
        topic: new.topic,
        place: .postingThread,
        sender: new.sender,
        buffering: new.buffering,
        isSticky: new.isSticky,
        isKeyed: new.isKeyed,
        hearsEvenPostsOnly: new.hearsEvenPostsOnly
      )
    case (7, .mainActor) where new.topics?.count == 1:
      new = Observer(
        id: new.id,
        kind: .message,
        topic: new.topic,
        place: .mainActor,
        // A main-actor message with no name hides from other observers, so topic 0 has none.
        body: new.topic == .one(0) && !new.isAsync ? .asynchronous : new.body,
        sender: new.sender,
        flushes: new.flushes,
        reactions: new.reactions
      )
    default: break
    }
    return new
  }

  /// A task that the pool finishes at a time of its own would race the next one's lane. So topic 0 has
  /// only nonisolated tasks, and those of the others are finished by a step.
  private mutating func task(like observer: Observer, isReaction: Bool) -> Observer {
    var task = observer
    task.kind = .task(pick(["a", "b", "c"]), stopsList: oneIn(2))
    (task.throwsError, task.isSticky) = (oneIn(5), oneIn(4))
    if task.topic == .one(0), isReaction { task.topic = .one(1) }
    if task.topic == .one(0) {
      (task.place, task.owner, task.reactions) = (task.isAsync ? .pool : .postingThread, nil, [])
    } else if task.place == .pool {
      task.body = .suspending
    } else if task.owner != .actor(0), task.owner != .actor(1) {
      task.place = .mainActor
    }
    if task.place == .pool { task.flushes = false }
    return task
  }

  private mutating func reaction() -> Step {
    guard !oneIn(holdingOdds) else { return holding() }
    return switch number(below: 8) {
    case 0: .add(observer(isReaction: true))
    case 1: oneIn(3) ? .removeTask(pick(["a", "b", "c"]), topic: 1) : ending()
    default: .post(post())
    }
  }

  private mutating func newID() -> Int {
    lastID += 1
    return lastID
  }

  private mutating func number(below bound: Int) -> Int {
    .random(in: 0..<bound, using: &generator)
  }

  private mutating func oneIn(_ odds: Int) -> Bool { number(below: odds) == 0 }

  private mutating func pick<Choice>(_ choices: [Choice]) -> Choice {
    choices[number(below: choices.count)]
  }
}
