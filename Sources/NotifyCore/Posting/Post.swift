/// One post in progress, with what it has worked out so far. It lives on the posting call's stack.
///
/// Its references are `StoredReference`s, which cost nothing to destroy while they are empty.
struct Post: ~Copyable {
  /// How far a post has come through one task list.
  enum TaskProgress {
    case notStarted
    case runningInline
    case stopped
    /// A run takes the remaining tasks.
    case queued

    var mayRunInline: Bool { self == .notStarted || self == .runningInline }
  }

  private let lentKey: Lent<TopicKey>
  let thread: ThreadContext
  var options: PostOptions
  /// The last place in the main lane that was taken before this post began.
  var mainHorizon: UInt64?
  /// The priority of the first main-actor call that had to queue behind its owner's others.
  var queuedRank: Int?
  /// Made for the first call that is queued, or for a trace.
  var context: StoredReference<CallContext> = .init()
  /// The last call, until the post knows whether the next can follow it or share its block.
  private(set) var openCall: StoredReference<Call> = .init()
  /// The record of a `from:` object that this post has found alive.
  var livingSender: ObjectIdentifier?
  private var boxedEvent: StoredReference<Box<NotifyEvent>> = .init()
  private var hasMadeEvent: Bool = false
  /// Whether its `userInfo` has been searched, and found harmless.
  var hasSafeUserInfo: Bool = false
  /// Those that span lists, and have had this post.
  private var successions: StoredReference<Box<[Succession]>> = .init()
  // A post can meet two task lists: that of its name, and that of `.all`.
  private var namedTasks: TaskProgress = .notStarted
  private var wildcardTasks: TaskProgress = .notStarted
  private var namedRun: StoredReference<TaskRun> = .init()
  private var wildcardRun: StoredReference<TaskRun> = .init()

  var key: TopicKey { lentKey.value }

  /// Has `body` offer a post to its registrations, and then ends it.
  @inline(__always)
  static func perform(
    in center: Dispatcher,
    to key: TopicKey,
    _ options: PostOptions,
    mainHorizon: UInt64? = nil,
    on thread: ThreadContext,
    _ body: (inout Post) -> Void
  ) {
    Lent.lend(key) { key in
      var post: Post = .init(key, options, mainHorizon: mainHorizon, on: thread)
      body(&post)
      post.end(in: center)
    }
  }

  @inline(__always)
  private init(
    _ key: Lent<TopicKey>,
    _ options: PostOptions,
    mainHorizon: UInt64?,
    on thread: ThreadContext
  ) {
    (lentKey, self.options, self.mainHorizon, self.thread) = (key, options, mainHorizon, thread)
  }

  var trace: PostTrace? { context.value?.trace }

  /// Tells the trace, if there is one. Call it during a use.
  @inline(__always)
  func note(_ outcome: @autoclosure () -> PostTrace.Outcome, at registration: Registration) {
    if _slowPath(options.tracing != .off) { noteInTrace(outcome(), at: registration) }
  }

  @inline(never)
  private func noteInTrace(_ outcome: PostTrace.Outcome, at registration: Registration) {
    trace?.note(outcome, at: registration.whole)
  }

  var hasOpenCall: Bool { !openCall.isEmpty }

  /// Whether a task's successor that takes another type would need more than the task's payload.
  var needsEventBesidePayload: Bool { !boxedEvent.isEmpty || !options.sender.isEmpty }

  subscript(listOf task: Registration) -> TaskProgress {
    @inline(__always) get { task.traits.contains(.wildcardTask) ? wildcardTasks : namedTasks }
    @inline(__always) set {
      if task.traits.contains(.wildcardTask) {
        wildcardTasks = newValue
      } else {
        namedTasks = newValue
      }
    }
  }

  /// Nil until the list is `queued`.
  func run(of task: Registration) -> TaskRun? {
    task.traits.contains(.wildcardTask) ? wildcardRun.value : namedRun.value
  }

  mutating func queue(listOf task: Registration, in run: TaskRun) {
    self[listOf: task] = .queued
    if task.traits.contains(.wildcardTask) {
      wildcardRun = .init(run)
    } else {
      namedRun = .init(run)
    }
  }

  @inline(never)
  mutating func isFirstVisit(to succession: Succession) -> Bool {
    let visited: [Succession] = successions.value?.value ?? []
    successions = .init(Box(visited + [succession]))
    return !visited.contains { $0 === succession }
  }

  /// The post as a value that may be kept. After `sharedEvent`, `payload` may be what a decoder has made
  /// of it.
  @inline(__always)
  mutating func event<Payload: Sendable>(of payload: Payload) -> NotifyEvent {
    guard _fastPath(!hasMadeEvent) else { return sharedEvent(of: payload).value }
    hasMadeEvent = true
    return options.event(of: payload, to: key)
  }

  /// Boxed from its second use, since making one may box the payload and hold the sender.
  @inline(never)
  mutating func sharedEvent(of payload: some Sendable) -> Box<NotifyEvent> {
    let box: Box<NotifyEvent> = boxedEvent.value ?? Box(options.event(of: payload, to: key))
    hasMadeEvent = true
    boxedEvent = .init(box)
    return box
  }

  /// Call it before the user's code may run, whose own blocks must come later.
  @inline(__always)
  mutating func submitCall(in center: Dispatcher) {
    if hasOpenCall { submitOpenCall(in: center) }
  }

  @inline(__always)
  private mutating func end(in center: Dispatcher) {
    if !context.isEmpty { endQueueing(in: center) }
    if hasMadeEvent || options.senderKey != .none { MainChores.runIfOverdue() }
  }

  /// A call that was open shares the new one's block. One that may yet get followers is queued when it closes,
  /// and any other at once.
  @inline(__always)
  mutating func open(_ call: Call, in center: Dispatcher) {
    var isNewBacklog: Bool = false
    if let last = openCall.take(), last.mayHaveFollowers { isNewBacklog = last.lane.add(last) }
    if !call.mayHaveFollowers, call.lane.add(call) { isNewBacklog = true }
    openCall = .init(call)
    guard isNewBacklog else { return }
    submitCall(in: center)
    center.reportBacklog(at: call.registration, key)
  }

  @inline(never)
  private mutating func submitOpenCall(in center: Dispatcher) {
    guard let call = openCall.take() else { return }
    if let run = call.run { return run.append(call) }
    let isNewBacklog: Bool = call.mayHaveFollowers && call.lane.add(call)
    call.lane.submit(call)
    if isNewBacklog { center.reportBacklog(at: call.registration, key) }
  }

  @inline(never)
  private mutating func endQueueing(in center: Dispatcher) {
    submitCall(in: center)
    namedRun.ifSome { $0.seal() }
    wildcardRun.ifSome { $0.seal() }
    if options.tracing == .own { trace?.finish() }
    MainChores.runIfOverdue()
  }
}
