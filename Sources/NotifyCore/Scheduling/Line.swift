/// A lane's calls that wait for nothing but the lane, in the order of their posts.
///
/// It is used under its lane's lock, and so runs none of the user's code.
struct Line {
  /// In the inbox, it has a task take its post's place, ahead of its turn in its list.
  typealias Reservation = Box<Call>

  private(set) var lastPlace: UInt64 = 0
  private var lastPlaceFromMainActor: UInt64 = 0
  /// The furthest place of a call that has started, other than to be skipped.
  private(set) var startedThrough: UInt64 = 0
  /// The place of the last call that came with a block, which its poster may have yet to submit.
  private(set) var lastPlaceWithBlock: UInt64 = 0
  /// The furthest place whose block has started.
  private(set) var dueThrough: UInt64 = 0
  /// Whether a block or a task is taking calls. There is one at a time.
  private(set) var isDraining: Bool = false
  /// How many calls have finished that could be cancelled.
  private(set) var finishedCount: Int = 0
  var timetable: Timetable = .init()
  /// Calls for whoever has dropped them to conclude, after unlocking.
  var dropped: [Call] = []
  /// Each may be the last reference to the user's key, and so is released after unlocking.
  var forgottenKeys: [CanonicalKey] = []
  private var dropCount: Int = 0
  private var calls: CallQueue = .init()
  /// The running call, if it has followers.
  private var leader: Call?
  /// Calls in line that a blocking flush has passed.
  private var passed: [Call] = []
  /// Made when someone first asks for a recipient's calls, and kept until the line is empty.
  private var index: RecipientIndex?

  var waitingCalls: [Call] { passed.filter { $0.state == .inLine } + calls.members }

  @inline(__always)
  mutating func receive(from inbox: Inbox<Link>) {
    if !inbox.isEmpty { receive(inbox.takeAll()) }
  }

  mutating func add(_ call: Call, through mailbox: Mailbox?) {
    givePlace(to: call)
    if let mailbox { mailbox.receive(call, in: &self) } else { add(call) }
  }

  mutating func add(_ call: Call) {
    call.move(to: .inLine)
    calls.insert(call)
    if call.isHastened { calls.moveToFront(call) }
    index?.add(call)
    if let leader, call.place < leader.place { leader.interrupt() }
  }

  mutating func drop(_ call: Call) {
    let wasInLine: Bool = call.state == .inLine
    call.move(to: .dropped)
    if wasInLine { calls.noteExit(of: call) }
    index?.prune(around: call)
    call.lane.backlog.remove()
    dropped.append(call)
  }

  /// Takes out a call that goes on as another.
  mutating func withdraw(_ call: Call) {
    call.move(to: .withdrawn)
    calls.noteExit(of: call)
    index?.prune(around: call)
    call.lane.backlog.remove()
    call.mailbox?.noteStart(of: call, in: &self)
  }

  /// Has a call go ahead of all others, as soon as it is in line.
  mutating func hasten(_ call: Call) {
    guard !call.isHastened else { return }
    call.isHastened = true
    // Its handler may be among the followers, which so stay ahead if they are put back.
    leader?.isHastened = true
    if call.state == .inLine { calls.moveToFront(call) }
  }

  /// Whoever waits for `call` goes on to wait for `heir`, and a poster gets its result.
  mutating func drop(_ call: Call, for heir: Call) {
    drop(call)
    dropCount = (dropCount + 1) % (1 << 29)
    call.bequeathWork(to: heir, lookingAt: 2 * dropCount)
  }

  /// The first call, whether or not the queue has come to it.
  mutating func first() -> Call? {
    guard let first = calls.first() else {
      index = nil
      return nil
    }
    return first
  }

  /// The first call, unless it must wait for its block.
  @inline(__always)
  mutating func firstDue() -> Call? {
    guard let first = first(), first.isDue(through: dueThrough) else { return nil }
    return first
  }

  /// What `body` makes of the same, which is not retained.
  @inline(__always)
  mutating func withFirstDue<Result>(_ body: (Call) -> Result?) -> Result? {
    calls.withFirst { [dueThrough] in $0.isDue(through: dueThrough) ? body($0) : nil }
  }

  /// Notes that the block of `call` has started. Returns whether the caller is to drain the line.
  mutating func beginDraining(through call: Call?) -> Bool {
    dueThrough = max(dueThrough, call?.place ?? 0)
    defer { isDraining = true }
    return !isDraining
  }

  mutating func endDraining() {
    assert(isDraining, "A lane had two drainers, or none.")
    (isDraining, leader) = (false, nil)
  }

  /// The next call for a block. Past `horizon`, it takes only those whose own block has started.
  mutating func startSynchronousCall(through horizon: UInt64) -> Call? {
    guard let call = firstDue(), !call.needsTask, call.place <= max(horizon, dueThrough) else {
      return nil
    }
    return start(call)
  }

  @discardableResult
  mutating func start(_ call: Call) -> Call {
    call.move(to: .started)
    leader = call.countsWaitingFollowers ? call : nil
    calls.noteExit(of: call)
    if !call.isOnlyToBeSkipped { startedThrough = max(startedThrough, call.place) }
    index?.prune(around: call)
    call.lane.backlog.remove()
    call.mailbox?.noteStart(of: call, in: &self)
    return call
  }

  mutating func noteFinish(of call: Call) {
    finishedCount += 1
    call.canceller = nil
    call.mailbox?.noteFinish(of: call, in: &self)
  }

  /// Hides the first call from `first`, until it is restored.
  mutating func passFirst() {
    guard let first = first() else { return }
    passed.append(first)
    calls.removeFirst(first)
  }

  mutating func restorePassed() {
    for call in passed where call.state == .inLine { calls.insert(call) }
    passed = []
    index = nil
  }

  /// Has a main-actor post that is under way regard the calls so far, as it does its own.
  mutating func widenHorizons() { lastPlaceFromMainActor = lastPlace }

  /// A post disregards what other threads have queued since it began, but not what the main actor has.
  func widen(_ horizon: UInt64) -> UInt64 { max(horizon, lastPlaceFromMainActor) }

  mutating func first(for recipient: Recipient, through horizon: UInt64) -> Call? {
    makeIndexIfNeeded()
    return index?.first(for: recipient, through: horizon)
  }

  /// Those of `waitingCalls` that are for `recipient`, and some others. A call may be there twice.
  mutating func waitingCalls(including recipient: Recipient) -> [Call] {
    makeIndexIfNeeded()
    return passed.filter { $0.state == .inLine } + (index?.all(for: recipient) ?? [])
  }

  private mutating func makeIndexIfNeeded() {
    if first() != nil, index == nil { index = RecipientIndex(calls.members) }
  }

  private mutating func receive(_ arrivals: consuming Chain<Link>) {
    arrivals.takeEach { arrival in
      if let call = arrival as? Call {
        add(call, through: call.mailbox)
      } else if let reservation = arrival as? Reservation {
        givePlace(to: reservation.value)
      }
    }
  }

  private mutating func givePlace(to call: Call) {
    guard call.place == 0 else { return }
    lastPlace += 1
    (call.place, call.firstPlace) = (lastPlace, lastPlace)
    if call.hasBlock { lastPlaceWithBlock = lastPlace }
    if call.context.isFromMainActor { lastPlaceFromMainActor = lastPlace }
  }
}

extension Call {
  @inline(__always)
  fileprivate func isDue(through duePlace: UInt64) -> Bool {
    !hasBlock || place <= duePlace || isHastened
  }
}
