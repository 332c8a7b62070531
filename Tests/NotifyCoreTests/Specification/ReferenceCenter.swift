/// The manual's rules as a sequential program: one array of observers, and one of queued calls.
final class ReferenceCenter {
  final class Object {
    var isHeldByProgram = true
    var runningCalls = 0
    /// Each keeps it alive until it is made.
    var debouncedCalls = 0
    /// Whether those have been found to be all that keeps it. It then gets no more of them.
    var isAbandoned = false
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
    var unread: [Label] = []
    /// False during its replay.
    var hasToken = false

    init(_ observer: Observer, number: Int, owner: Object?, sender: Object?) {
      (self.observer, self.number, self.owner, self.sender) = (observer, number, owner, sender)
    }

    var isActive: Bool { !hasEnded && !isSpent }
    var isOwnerAlive: Bool { owner?.isAlive != false }
    var stickyTopics: [Int] {
      guard observer.isSticky else { return [] }
      return if case .one(let topic) = observer.topic { [topic] } else { [0, 1] }
    }
    var isListed: Bool { !hasEnded && heir == nil }
    var latest: Entry { heir?.latest ?? self }
    var mailbox: Entry { inheritedMailbox ?? self }
    var hasLane: Bool { observer.place != .postingThread || isNeverInline }
    var current: Entry { successor?.current ?? self }

    /// Where its queued calls run.
    var lane: Place {
      observer.place == .mainQueue
        ? .mainActor : observer.place == .postingThread ? .pool : observer.place
    }

    var isNeverInline: Bool {
      observer.isDebounced || observer.isAsync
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
    /// For a debounced call, the end of its pause and of its longest wait.
    var deadline: (pause: Int, limit: Int)?
    /// When it stopped waiting for a time, among all calls.
    var arrival = 0
    var keepsOwner = false
    /// Whether nothing may replace it any more.
    var isSettled = false
    var isCancelledByEnd = false
    var hasStarted = false
    /// The waits that can't return before it is over.
    var waits: Set<Int> = []
    /// The posts whose calls it has replaced, and which get its result.
    var replaced: [Delivery] = []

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
  var lastValues: [Int: (label: Label, version: Int)] = [:]
  var innerFlushes: [InnerFlush] = []
  var nesting = Nesting()
  var now = 0
  /// Where the program is, or nil on a thread of its own.
  var here: Place? = .mainActor
  /// Where each payload has been.
  private(set) var placesReached: [Label: Set<Place>] = [:]
  /// Whether the history has come to a race that the rules leave open.
  var hasRace = false
  /// The async call whose task the program is in.
  private var task: Call?
  private var count = 0
  private var furthestStarted: [Place: Int] = [:]
  /// A dead owner's call is queued only if no sweep has come first.
  private var furthestOrphan: [Place: Int] = [:]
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
        old.owner === entry.owner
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
        offer(Delivery(last.label, topic: topic, version: last.version), to: entry)
      }
    }
  }

  /// A debounced call becomes due, and a running one is cancelled if the new observer wouldn't have had it.
  private func replace(_ old: Entry, with new: Entry) {
    old.heir = new
    let way = old.mailbox
    if way.hasLane,
      !new.hasLane || (way.lane == new.lane && way.observer.isAsync == new.observer.isAsync)
    {
      new.inheritedMailbox = way
    }
    for call in calls where call.entry.latest === new {
      if call.deadline != nil { release(call) }
      if call.hasStarted, !isWanted(call.delivery, by: call.entry, isRunning: true) { cancel(call) }
    }
  }

  private func isWanted(_ delivery: Delivery, by entry: Entry, isRunning: Bool = false) -> Bool {
    let latest = entry.latest
    guard latest !== entry else { return true }
    guard !latest.hasEnded, !entry.observer.isDebounced else { return !latest.hasEnded }
    let isStale =
      entry.observer.isSticky && delivery.version > 0
      && delivery.version < latest.newestCalled[delivery.topic] ?? 0
    return (latest.sender == nil || latest.sender === delivery.sender)
      && (delivery.label.isEven || !latest.observer.hearsEvenPostsOnly) && (isRunning || !isStale)
  }

  /// It ends those that it has replaced too.
  func end(_ entry: Entry) {
    guard !entry.hasEnded else { return }
    let ending = entries.filter { $0 === entry || $0.latest === entry }
    for entry in ending { entry.hasEnded = true }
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
      isFoundationStyle: post.way == .foundationStyle,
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
      ? [.aProtocol] : [.one(post.topic), .all] + (post.topic < 2 ? [.anyOf] : [])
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

  private func offer(_ delivery: Delivery, to entry: Entry) {
    guard entry.isActive, delivery.label.isEven || !entry.observer.hearsEvenPostsOnly else {
      return
    }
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
    queue(Call(entry, delivery, place: next()))
  }

  private func canRunInline(_ entry: Entry, _ delivery: Delivery) -> Bool {
    guard !entry.isNeverInline else { return false }
    guard entry.observer.place == .mainActor else { return entry.observer.place == .postingThread }
    guard here == .mainActor else { return false }

    // Handlers with no owner count as one owner, since a history's are all from one file.
    let owned = calls.filter { $0.entry.lane == .mainActor && $0.entry.owner === entry.owner }
    let isInsideOwnersCall = owned.contains { $0.hasStarted && !$0.entry.observer.isAsync }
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

  // MARK: Queueing

  private func queue(_ call: Call) {
    let entry = call.entry
    placesReached[call.delivery.label, default: []].insert(entry.isOwnerAlive ? entry.lane : .pool)
    // With a buffer, `once` goes to the call that is left when its turn comes.
    if entry.observer.isOnce, entry.capacity == nil { entry.isSpent = true }
    if entry.observer.isDebounced, let owner = entry.owner {
      guard owner.isAlive, !owner.isAbandoned else { return }
      owner.debouncedCalls += 1
      call.keepsOwner = true
    }
    let earlier = calls.filter { $0.entry === entry && !$0.hasStarted }
    calls.append(call)
    if entry.observer.taskName != nil { return call.delivery.tasks.append(call) }
    if entry.capacity != nil, entry.heir == nil, entry.observer.isSticky, call.delivery.version > 0
    {
      guard call.delivery.version > entry.newestKept[call.delivery.topic] ?? 0 else {
        // A newer value stands in for it. If that has started, this one waits its turn to be skipped.
        return earlier.last.map { replace(call, with: $0) } ?? release(call)
      }
      entry.newestKept[call.delivery.topic] = call.delivery.version
    }
    guard case .debounced(let pause, let maxWait) = entry.observer.buffering, entry.heir == nil
    else { return release(call) }
    let timed = earlier.first { $0.deadline != nil }
    call.deadline = (now + pause, timed?.deadline?.limit ?? now + maxWait)
    if let timed { replace(timed, with: call) }
  }

  /// When one call has waited as long as it may, all of its owner's are made.
  func releaseTimedCalls(dueBy time: Int) {
    let overdue = calls.filter {
      $0.deadline.map { $0.limit <= time && $0.limit < $0.pause } == true
    }
    for call in calls {
      guard let deadline = call.deadline,
        min(deadline.pause, deadline.limit) <= time
          || overdue.contains(where: {
            $0.entry.owner != nil && $0.entry.owner === call.entry.owner
          })
      else { continue }
      // What a timer drops is freed in the pool.
      for other in calls where other.entry === call.entry {
        placesReached[other.delivery.label]?.insert(.pool)
      }
      release(call)
    }
  }

  /// Takes a call that waits for no time, and keeps the newest so many.
  private func release(_ call: Call) {
    let isTimed = call.deadline != nil
    (call.deadline, call.arrival) = (nil, next())
    let entry = call.entry
    // A post that reaches a replaced observer late replaces nothing.
    guard entry.heir == nil || isTimed else { return }
    let queued = calls.filter {
      $0.entry === entry && !$0.hasStarted && $0.deadline == nil && $0 !== call
    }.sorted { $0.arrival < $1.arrival }
    if let first = queued.first, !first.isSettled, isInLine(first), entry.lane != .pool,
      entry.capacity != nil
    {
      // Replacing can't starve a call: it stays once a later call has started ahead of it.
      first.isSettled = first.firstPlace < furthestStarted[entry.lane] ?? 0
      if !first.isSettled, first.firstPlace < furthestOrphan[entry.lane] ?? 0 { hasRace = true }
    }
    let newest = queued.filter { !$0.isSettled } + [call]
    guard newest.count > entry.capacity ?? .max else { return }
    if isInLine(newest[0]) { newest[1].firstPlace = newest[0].firstPlace }
    replace(newest[0], with: newest[1])
  }

  private func letGo(_ call: Call) {
    guard call.keepsOwner, let owner = call.entry.owner else { return }
    call.keepsOwner = false
    owner.debouncedCalls -= 1
    guard owner.debouncedCalls > 0 else {
      owner.isAbandoned = false
      return
    }
    guard call.hasStarted, !owner.isHeldByProgram, owner.runningCalls == 0 else { return }
    owner.isAbandoned = true
    for call in calls where call.entry.owner === owner && call.deadline != nil {
      for other in calls where other.entry === call.entry {
        placesReached[other.delivery.label]?.insert(.pool)
      }
      let count = calls.count
      release(call)
      // The pool makes that call, or drops the one that it replaces, and frees the owner at a time of its own.
      if call.entry.lane == .pool || calls.count < count { hasRace = true }
    }
    // Off the main actor, a hold that another of its handlers has left may pass for the program's.
    if entries.contains(where: { $0.owner === owner && $0.observer.place != .mainActor }),
      here != .mainActor
    {
      hasRace = true
    }
  }

  private func replace(_ call: Call, with heir: Call) {
    heir.waits.formUnion(call.waits)
    for flush in innerFlushes where flush.covered.contains(call) {
      flush.covered.append(heir)
      if flush.excused.contains(call) { flush.excused.append(heir) }
    }
    heir.replaced += call.replaced + [call.delivery]
    remove(call)
  }

  private func remove(_ call: Call) {
    calls.removeAll { $0 === call }
    call.delivery.tasks.removeAll { $0 === call }
    letGo(call)
  }

  /// A call that waits for something else is not in line yet, and holds up no other.
  func isInLine(_ call: Call) -> Bool {
    guard !call.hasStarted, call.deadline == nil else { return false }
    if let list = list(of: call.entry) {
      return call.delivery.tasks.first === call && firstPost(of: list) === call.delivery
    }
    return !call.entry.observer.isAsync || call.entry.hasEnded
      || !calls.contains {
        $0.arrival < call.arrival && $0.entry.mailbox === call.entry.mailbox && $0.deadline == nil
          && ($0.hasStarted || !$0.entry.hasEnded)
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

  /// Calls start in the order of their posts.
  func firstInLine(where isWanted: (Call) -> Bool) -> Call? {
    calls.filter { isWanted($0) && isInLine($0) }.min { $0.place < $1.place }
  }

  /// Returns false if none of these is in line.
  func startFirst(where isWanted: (Call) -> Bool) -> Bool {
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
    task = entry.observer.isAsync ? call : here == entry.lane ? task : nil
    (call.hasStarted, here) = (true, entry.lane)
    // A queued call counts as outermost, unless the post that runs it has put off some already.
    let isOutermost = !nesting.hasPutOffPosts
    let isClaimed = entry.observer.isOnce && entry.capacity == nil
    if !isSkipped, isClaimed ? !entry.hasEnded : entry.isActive,
      self.isWanted(call.delivery, by: entry), begin(entry, call.delivery)
    {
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

  private func begin(_ entry: Entry, _ delivery: Delivery) -> Bool {
    let (observer, label) = (entry.observer, delivery.label)
    guard entry.isOwnerAlive else { return false }
    if observer.isOnce {
      entry.isSpent = true
    } else if observer.isSticky, delivery.version > 0 {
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

  private func conclude(_ entry: Entry, _ delivery: Delivery) {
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

  private func next() -> Int {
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
