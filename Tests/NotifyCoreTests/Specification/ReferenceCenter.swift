/// The manual's rules as a sequential program: one array of observers, and one of queued calls.
final class ReferenceCenter {
  final class Object {
    var isHeldByProgram = true
    var runningCalls = 0
    /// Each keeps it alive until it is made.
    var debouncedCalls = 0
    /// Whether those have been found to be all that keeps it. It then gets no more of them.
    var isAbandoned = false
    var (isPaused, isCatchingUp) = (false, false)
    var isAlive: Bool { isHeldByProgram || runningCalls > 0 || debouncedCalls > 0 }
  }

  final class Entry {
    let observer: Observer
    let number: Int
    let owner: Object?
    let sender: Object?
    var (hasEnded, isSpent) = (false, false)
    /// The task or protocol observer that has replaced it.
    var successor: Entry?
    /// The one that has replaced it with `unique`. Its own calls go on.
    var heir: Entry?
    /// The replaced entry with whose calls its own keep one order.
    var inheritedMailbox: Entry?
    /// The versions of sticky values, by topic.
    var (newestCalled, newestKept): ([Int: Int], [Int: Int]) = ([:], [:])
    /// By key: when a throttle lets the next call go, and the last place when the calls began to wait.
    var (intervalEnds, waitingSince): ([Int: Int], [Int: Int]) = ([:], [:])
    /// By key, the version of the newest sticky value of a debounce or a throttle.
    var newestByKey: [Int: Int] = [:]
    /// For a mailbox, the furthest place of a call that has started.
    var furthestStarted = 0
    var unread: [Label] = []
    /// False during its replay.
    var hasToken = false

    init(_ observer: Observer, number: Int, owner: Object?, sender: Object?) {
      (self.observer, self.number, self.owner, self.sender) = (observer, number, owner, sender)
    }

    var isActive: Bool { !hasEnded && !isSpent }
    var isOwnerAlive: Bool { owner?.isAlive != false }
    var stickyTopics: [Int] { observer.isSticky ? observer.topics ?? [] : [] }
    /// With a buffer, `once` goes to the call that is left when its turn comes.
    var claimsWhenQueued: Bool { observer.isOnce && (capacity == nil || !hasLane) }
    var isListed: Bool { !hasEnded && heir == nil }
    var latest: Entry { heir?.latest ?? self }
    var mailbox: Entry { inheritedMailbox ?? self }
    var isPaused: Bool {
      owner?.isPaused == true && [.handler, .subscription].contains(observer.kind)
        && !observer.isDebounced
    }
    var hasLane: Bool { observer.place != .postingThread || isNeverInline }
    var current: Entry { successor?.current ?? self }

    /// Where its queued calls run.
    var lane: Place {
      observer.place == .mainQueue
        ? .mainActor : observer.place == .postingThread ? .pool : observer.place
    }

    var isNeverInline: Bool {
      observer.isTimed || observer.isAsync
        || (observer.buffering == .latest && observer.kind != .stream)
    }

    var capacity: Int? {
      if case .newest(let count) = observer.buffering {
        count
      } else {
        observer.buffering.map { _ in 1 }
      }
    }
  }

  final class Delivery {
    let label: Label
    let isFoundationStyle: Bool
    let topic: Int
    var sender: Object?
    /// Grows with each post of a sticky name, and is zero for others.
    let version: Int
    /// The priority of the first main-actor call that had to queue behind its owner's others.
    var queuedPriority: Int?
    /// Whether it is among the posts that wait for the topic's task list.
    var waitsForList = false
    /// Its queued tasks that have not finished.
    var tasks: [Call] = []
    var (hasStartedTasks, skipsTasks, isCancelled, isPosting) = (false, false, false, true)
    var (handledCount, failureCount) = (0, 0)

    init(_ label: Label, topic: Int, isFoundationStyle: Bool = false, version: Int) {
      self.topic = topic
      (self.label, self.isFoundationStyle, self.version) = (label, isFoundationStyle, version)
    }
  }

  final class Call {
    var entry: Entry
    let delivery: Delivery
    /// Its post's place, and that of the first call that it has replaced.
    var (place, firstPlace): (Int, Int)
    /// For a timed call, the end of its pause and of its longest wait.
    var deadline: (pause: Int, limit: Int)?
    /// When it stopped waiting for a time, among all calls.
    var arrival = 0
    var keepsOwner = false
    /// Whether nothing may replace it any more.
    var isSettled = false
    /// Whether it counts among the newest so many.
    var isBuffered = false
    /// Whether its sticky value has been found the newest, and whether that is all that is asked of it.
    var (hasEnteredBuffer, skipsStickyOrder) = (false, false)
    /// Whether its token's flush has sent it ahead.
    var isHastened = false
    /// Whether it only keeps its post's place, until a filter or a key can run on the main actor.
    var isStandIn = false
    /// Whether a flush of the center waits for it.
    var isFlushed = false
    var isCancelledByEnd = false
    var hasStarted = false
    /// The waits that can't return before it is over.
    var waits: Set<Int> = []
    /// The posts whose calls it has replaced, and which get its result.
    var replaced: [Delivery] = []

    var isSynchronous: Bool { isStandIn || !entry.observer.isAsync }

    var key: Int { entry.observer.isKeyed ? delivery.label.key : 0 }

    var isCancelled: Bool {
      entry.observer.taskName == nil ? isCancelledByEnd : delivery.isCancelled
    }

    init(_ entry: Entry, _ delivery: Delivery, place: Int) {
      (self.entry, self.delivery, self.place, firstPlace) = (entry, delivery, place, place)
    }
  }

  var transcript: Transcript = [:]
  var entries: [Entry] = []
  /// Those that are queued or running, in the order of their posts.
  var calls: [Call] = []
  var pausedCalls: [Call] = []
  /// Those that had started when the pool last began to run.
  var startedBeforePool: Set<Call> = []
  /// The mailboxes in the pool whose calls a `resume` or a token's flush is running.
  var visited: [Entry] = []
  /// What the history has come to, and how many posts and replays it has delivered.
  var (features, postCount): (Set<String>, Int) = ([], 0)
  var lastValues: [Int: (label: Label, version: Int)] = [:]
  var innerFlushes: [InnerFlush] = []
  var nesting = Nesting()
  var now = 0
  /// Where the program is, or nil on a thread of its own.
  var here: Place? = .mainActor
  /// Where each payload has been.
  var placesReached: [Label: Set<Place>] = [:]
  /// Whether the history has come to a race that the rules leave open.
  var hasRace = false
  /// The async call whose task the program is in.
  private var task: Call?
  private(set) var count = 0
  private(set) var furthestStarted: [Place: Int] = [:]
  /// A dead owner's call is queued only if no sweep has come first.
  private(set) var furthestOrphan: [Place: Int] = [:]
  /// Each list's posts whose tasks have had to wait.
  private var waitingPosts: [Int: [Delivery]] = [:]
  private var objects: [Owner: Object] = [:]
  private var senders: [Int: Object] = [:]

  // MARK: Adding and ending

  func add(_ observer: Observer) {
    let entry = Entry(
      observer,
      number: entries.count,
      owner: observer.owner.map(object),
      sender: observer.sender.map(sender)
    )
    for old in entries where old.isListed && old.observer.topic == observer.topic {
      if observer.taskName != nil, old.observer.taskName == observer.taskName {
        old.successor = entry
        end(old)
      } else if observer.kind == .protocolObserver, old.owner === entry.owner {
        guard old.observer.priority != observer.priority else { return }
        old.successor = entry
        end(old)
      } else if observer.isUnique, old.observer.isUnique, old.observer.kind == observer.kind,
        old.observer.isConfined == observer.isConfined, old.owner === entry.owner
      {
        replace(old, with: entry)
      }
    }
    entries.append(entry)
    defer { entry.hasToken = true }
    // A replay counts as a post, and several come in the order of their posts.
    guard observer.sender == nil, observer.taskName == nil else { return }
    let values = lastValues.filter { entry.stickyTopics.contains($0.key) }
    // The pool may or may not take the first before the second replaces it.
    if values.count > 1, entry.lane == .pool, observer.kind != .stream,
      observer.buffering == .latest
    {
      hasRace = true
    }
    for (topic, last) in values.sorted(by: { $0.value.version < $1.value.version }) {
      asPost { [self] in
        // Replaced while its replay was put off, it gets that only if its handler has not been freed yet.
        if entry.heir != nil { hasRace = true }
        postCount += 1
        offer(Delivery(last.label, topic: topic, version: last.version), to: entry)
      }
    }
  }

  /// A timed call becomes due, and a running one is cancelled if the new observer wouldn't have had it.
  private func replace(_ old: Entry, with new: Entry) {
    old.heir = new
    let way = old.mailbox
    if way.hasLane,
      !new.hasLane || (way.lane == new.lane && way.observer.isAsync == new.observer.isAsync)
    {
      new.inheritedMailbox = way
    }
    for call in calls where call.entry.latest === new {
      if call.deadline != nil { releaseEarly(call) }
      if call.hasStarted, !isWanted(call.delivery, by: call.entry, mayBeStale: true) {
        cancel(call)
      }
    }
  }

  func isWanted(_ delivery: Delivery, by entry: Entry, mayBeStale: Bool = false) -> Bool {
    let latest = entry.latest
    guard latest !== entry else { return true }
    guard !latest.hasEnded, !entry.observer.isDebounced else { return !latest.hasEnded }
    let isStale =
      entry.observer.isSticky && delivery.version > 0
      && delivery.version < latest.newestCalled[delivery.topic] ?? 0
    return (latest.sender == nil || latest.sender === delivery.sender)
      && (delivery.label.isEven || !latest.observer.hearsEvenPostsOnly) && (mayBeStale || !isStale)
  }

  /// It ends those that it has replaced too.
  func end(_ entry: Entry) {
    guard !entry.hasEnded else { return }
    let ending = entries.filter { $0 === entry || $0.latest === entry }
    for entry in ending { entry.hasEnded = true }
    pausedCalls.removeAll(where: \.entry.hasEnded)
    for call in calls where ending.contains(where: { $0 === call.entry }) {
      // The pool may or may not have started a task by the time that its post gets further.
      if call.delivery.isPosting, entry.observer.taskName != nil, entry.lane == .pool {
        hasRace = true
      }
      // Nor a replaced call, by the time that a replay spends its successor.
      if !entry.hasToken, call.entry !== entry, call.entry.lane == .pool, isInLine(call) {
        hasRace = true
      }
      call.deadline = nil
      if call.hasStarted { cancel(call) } else { letGo(call) }
    }
  }

  /// An async handler that ends its own observation finishes its call.
  private func cancel(_ call: Call) {
    if call !== task { call.isCancelledByEnd = true }
  }

  func release(_ owner: Owner) { objects.removeValue(forKey: owner)?.isHeldByProgram = false }

  /// Its queued calls still come, since each keeps it.
  func release(sender: Int) {
    let released = senders.removeValue(forKey: sender)
    released?.isHeldByProgram = false
    // Its observers end when that is noticed, and with them the calls of those that they have replaced.
    if released != nil,
      calls.contains(where: { $0.entry.heir != nil && $0.entry.latest.sender === released })
    {
      hasRace = true
    }
  }

  func cancelPendingRuns(topic: Int) {
    for delivery in waitingPosts[topic] ?? [] {
      (delivery.skipsTasks, delivery.isCancelled) = (true, true)
    }
  }

  func object(_ owner: Owner) -> Object { objects[owner, setDefault: Object()] }

  private func sender(_ number: Int) -> Object { senders[number, setDefault: Object()] }

  // MARK: Posting

  /// A post that is put off is stored at once, and has its place among sticky values even if it is not kept.
  @discardableResult
  func post(_ post: Post, _ label: Label) -> Delivery {
    let isKept = post.way == .sticky || (post.way != .notify && isSticky(post.topic))
    let delivery = Delivery(
      label,
      topic: post.topic,
      isFoundationStyle: post.isFoundationStyle,
      version: isKept || (post.way != .notify && nesting.isPuttingOff) ? next() : 0
    )
    delivery.sender = post.sender.map(sender)
    if isKept {
      lastValues[post.topic] = (label, delivery.version)
      // It goes with the post that replaces it, wherever that is made.
      placesReached[label, default: []].insert(.pool)
    }
    if post.way == .notify {
      nest(1) { deliver(delivery, to: audience(of: post, delivery)) }
    } else {
      // In a bridged center, a Foundation post counts only if it is heard, and may keep its first audience.
      let first =
        delivery.isFoundationStyle && nesting.isPuttingOff ? audience(of: post, delivery) : nil
      if first?.isEmpty == true { hasRace = true }
      asPost { [self] in
        let audience = audience(of: post, delivery)
        if let first, audience.contains(where: { new in !first.contains { $0 === new } }) {
          hasRace = true
        }
        postCount += 1
        deliver(delivery, to: audience)
      }
    }
    note("posted \(label)")
    return delivery
  }

  /// Those who are there when a delivery begins, by priority and then by age.
  private func audience(of post: Post, _ delivery: Delivery) -> [Entry] {
    let topics: [Observer.Topic] =
      post.way == .notify
      ? [.aProtocol] : [.one(post.topic), .all] + (post.topic < 2 ? [.anyOf, .either] : [])
    return
      entries
      .filter {
        $0.isListed && topics.contains($0.observer.topic)
          && ($0.sender == nil || $0.sender === delivery.sender)
      }
      .sorted { ($1.observer.priority, $0.number) < ($0.observer.priority, $1.number) }
  }

  private func deliver(_ delivery: Delivery, to audience: [Entry]) {
    for entry in audience { offer(delivery, to: entry.current) }
    delivery.isPosting = false
  }

  /// A name with a last value or a sticky observer keeps each post, however it is made.
  private func isSticky(_ topic: Int) -> Bool {
    guard lastValues[topic] == nil else { return true }
    let observers = entries.filter { $0.isListed && $0.stickyTopics.contains(topic) }
    // An orphan counts until it is noticed.
    if !observers.isEmpty, observers.allSatisfy({ !$0.isOwnerAlive || $0.sender?.isAlive == false })
    {
      hasRace = true
    }
    return !observers.isEmpty
  }

  private func offer(_ delivery: Delivery, to entry: Entry, for standIn: Call? = nil) {
    guard entry.isActive, standIn != nil || !queueStandIn(for: delivery, to: entry),
      delivery.label.isEven || !entry.observer.hearsEvenPostsOnly,
      standIn != nil || !pause(delivery, for: entry)
    else { return }
    if let list = list(of: entry) {
      guard !delivery.skipsTasks || delivery.waitsForList else { return }
      // Tasks run inline for as long as they can, unless earlier posts are still waiting for the list.
      if !delivery.waitsForList, canRunInline(entry, delivery),
        delivery.hasStartedTasks || firstPost(of: list) == nil
      {
        delivery.hasStartedTasks = true
        guard entry.hasEnded else { return call(entry, delivery) }
        if entry.current !== entry { offer(delivery, to: entry.current) }
        return
      }
      if !delivery.waitsForList { waitingPosts[list, default: []].append(delivery) }
      delivery.waitsForList = true
    } else if canRunInline(entry, delivery) {
      if entry.isActive, isWanted(delivery, by: entry) { call(entry, delivery) }
      return
    }
    let call = Call(entry, delivery, place: standIn?.place ?? next())
    if let standIn {
      (call.isHastened, call.isFlushed) = (standIn.isHastened, standIn.isFlushed)
      passWaits(from: standIn, to: call)
    }
    if entry.claimsWhenQueued { entry.isSpent = true }
    queue(call)
  }

  /// A confined observer's filter and key run on the main actor, and in the order of the posts.
  private func queueStandIn(for delivery: Delivery, to entry: Entry) -> Bool {
    let isBehindStandIn = (calls + pausedCalls).contains {
      $0.isStandIn && $0.entry.latest === entry.latest
    }
    guard entry.observer.isConfined, entry.observer.hearsEvenPostsOnly || entry.observer.isKeyed,
      here != .mainActor || (isBehindStandIn && (entry.isNeverInline || entry.isPaused))
    else { return false }
    if !pause(delivery, for: entry, isStandIn: true) {
      calls.append(Call(entry, delivery, place: next()))
      calls.last?.isStandIn = true
    }
    features.insert("stand-in")
    return true
  }

  private func canRunInline(_ entry: Entry, _ delivery: Delivery) -> Bool {
    guard !entry.isNeverInline else { return false }
    guard entry.observer.place == .mainActor else { return entry.observer.place == .postingThread }
    guard here == .mainActor else { return false }

    // Handlers with no owner count as one owner, since a history's are all from one file.
    let owned = calls.filter { $0.entry.lane == .mainActor && $0.entry.owner === entry.owner }
    let isInsideOwnersCall = owned.contains { $0.hasStarted && $0.isSynchronous }
    let isBehindItsOwner = owned.contains { isInLine($0) && !$0.entry.hasEnded }
    let isBehindItsPost = entry.observer.priority < delivery.queuedPriority ?? .min
    guard isBehindItsOwner || isBehindItsPost, !isInsideOwnersCall, entry.isOwnerAlive else {
      return true
    }
    guard delivery.isFoundationStyle else {
      delivery.queuedPriority = delivery.queuedPriority ?? entry.observer.priority
      return false
    }
    let last = count
    while startFirst(where: {
      $0.entry.mailbox === entry.mailbox && !$0.entry.hasEnded && $0.place <= last
    }) {}
    // The pool may or may not pass the list's turn back in time for more of these.
    if let list = list(of: entry),
      firstInLine(where: { $0.entry.lane == .pool && self.list(of: $0.entry) == list }) != nil
    {
      hasRace = true
    }
    return true
  }

  // MARK: Lines

  /// A call that waits for something else is not in line yet, and holds up no other.
  func isInLine(_ call: Call) -> Bool {
    guard !call.hasStarted, call.deadline == nil else { return false }
    if let list = list(of: call.entry) {
      return call.delivery.tasks.first === call && firstPost(of: list) === call.delivery
    }
    return call.isSynchronous || call.entry.hasEnded
      || !calls.contains {
        $0.arrival < call.arrival && $0.entry.mailbox === call.entry.mailbox && $0.deadline == nil
          && !$0.isStandIn && ($0.hasStarted || !$0.entry.hasEnded)
      }
  }

  private func list(of entry: Entry) -> Int? {
    if entry.observer.taskName != nil, case .one(let topic) = entry.observer.topic {
      topic
    } else {
      nil
    }
  }

  private func firstPost(of list: Int) -> Delivery? {
    waitingPosts[list]?.first { $0.isPosting || !$0.tasks.isEmpty }
  }

  // MARK: Running

  /// Calls start in the order of their posts, and hastened ones first.
  func firstInLine(where isWanted: (Call) -> Bool) -> Call? {
    calls.filter { isWanted($0) && isInLine($0) }.min {
      ($0.isHastened ? 0 : 1, $0.place) < ($1.isHastened ? 0 : 1, $1.place)
    }
  }

  /// Returns false if none of these is in line.
  func startFirst(isVisiting: Bool = false, where isWanted: (Call) -> Bool) -> Bool {
    guard let call = firstInLine(where: isWanted) else { return false }
    let (entry, outer) = (call.entry, (here, task))
    if !entry.hasEnded, entry.isOwnerAlive {
      furthestStarted[entry.lane] = max(call.place, furthestStarted[entry.lane] ?? 0)
    } else if !entry.hasEnded {
      furthestOrphan[entry.lane] = max(call.place, furthestOrphan[entry.lane] ?? 0)
    }
    let isSkipped = entry.observer.taskName != nil && call.delivery.skipsTasks
    // A post runs the current version of a task, at the same turn in the list.
    if !isSkipped, entry.current !== entry, !entry.current.hasEnded {
      if entry.current.lane != entry.lane { call.place = next() }
      call.entry = entry.current
      placesReached[call.delivery.label]?.insert(call.entry.lane)
      return true
    }
    noteStart(of: call)
    let place = isVisiting ? here : entry.lane
    task = !call.isSynchronous ? call : here == place ? task : nil
    (call.hasStarted, here) = (true, place)
    // A queued call counts as outermost, unless the post that runs it has put off some already.
    let isOutermost = !nesting.hasPutOffPosts
    if call.isStandIn {
      offer(call.delivery, to: entry, for: call)
      if isOutermost { deliverPutOffPosts() }
      remove(call)
    } else if !isSkipped, begin(call) {
      if entry.observer.flushes { beginInnerFlush(by: call) }
      if entry.observer.body != .suspending { finish(call, isOutermost: isOutermost) }
    } else {
      remove(call)
    }
    (here, task) = outer
    return true
  }

  func finish(_ call: Call, isOutermost: Bool = false) {
    if call.entry.observer.body == .suspending {
      let outcome = call.isCancelled ? "was cancelled" : "finished"
      note("#\(call.entry.observer.id) \(outcome)", at: call.entry)
    }
    conclude(call.entry, call.delivery)
    if isOutermost { deliverPutOffPosts() }
    for delivery in call.replaced {
      delivery.handledCount += 1
      if call.entry.observer.throwsError { delivery.failureCount += 1 }
    }
    remove(call)
  }

  private func call(_ entry: Entry, _ delivery: Delivery) {
    if begin(entry, delivery) { conclude(entry, delivery) }
  }

  /// For a call that has waited.
  func begin(_ call: Call) -> Bool {
    let entry = call.entry
    return (entry.claimsWhenQueued ? !entry.hasEnded : entry.isActive)
      && isWanted(call.delivery, by: entry, mayBeStale: call.skipsStickyOrder)
      && begin(entry, call.delivery, skipsStickyOrder: call.skipsStickyOrder)
  }

  private func begin(_ entry: Entry, _ delivery: Delivery, skipsStickyOrder: Bool = false) -> Bool {
    let (observer, label) = (entry.observer, delivery.label)
    guard entry.isOwnerAlive else { return false }
    if observer.isOnce {
      entry.isSpent = true
    } else if observer.isSticky, delivery.version > 0, !skipsStickyOrder {
      // A sticky observer never gets a value that is older than one it has had.
      guard delivery.version > entry.newestCalled[delivery.topic] ?? 0 else { return false }
      entry.newestCalled[delivery.topic] = delivery.version
    }
    entry.owner?.runningCalls += 1
    if observer.kind == .stream {
      entry.unread.append(label)
      placesReached[label, default: []].insert(.pool)
    } else {
      note(
        "#\(observer.id) heard \(label)\(task?.isCancelled == true ? ", cancelled" : "")",
        at: entry
      )
    }
    for step in observer.reactions(to: label, isOnMainActor: here == .mainActor) where here != .pool
    { take(step, after: label) }
    return true
  }

  func conclude(_ entry: Entry, _ delivery: Delivery) {
    entry.owner?.runningCalls -= 1
    delivery.handledCount += 1
    if entry.observer.isOnce { end(entry) }
    guard entry.observer.throwsError else { return }
    delivery.failureCount += 1
    if case .task(_, stopsList: true) = entry.observer.kind { delivery.skipsTasks = true }
  }

  func note(_ event: String, at entry: Entry? = nil) {
    let key =
      here == .pool ? "pool, #\(entry?.observer.id ?? 0)" : here.map { "\($0)" } ?? "another thread"
    transcript[key, default: []].append(event)
  }

  func next() -> Int {
    count += 1
    return count
  }
}

extension Dictionary {
  subscript(key: Key, setDefault make: @autoclosure () -> Value) -> Value {
    mutating get {
      if self[key] == nil { self[key] = make() }
      return self[key, default: make()]
    }
  }
}
