/// One post in progress, with what it has worked out so far. It lives on the posting call's stack.
struct Post: ~Copyable {
  /// How far a post has come through one task list.
  enum TaskProgress {
    case notStarted
    case runningInline
    case stopped
    /// The run takes the remaining tasks.
    case queued(TaskRun)

    var mayRunInline: Bool {
      switch self {
      case .notStarted, .runningInline: true
      case .stopped, .queued: false
      }
    }
  }

  let key: TopicKey
  var options: PostOptions
  /// The last place in the main lane that was taken before this post began.
  var mainHorizon: UInt64?
  /// The priority of the first main-actor call that had to queue behind its owner's others.
  var queuedRank: Int?
  /// Made for the first call that is queued.
  var context: CallContext?
  /// Consecutive calls in one lane share the block of the last, which this is.
  var unsubmitted: Call?
  /// The record of a `from:` object that this post has found alive.
  var livingSender: ObjectIdentifier?
  /// The last value that this post has replaced.
  var replacedValue: AnyObject?
  private var cachedEvent: NotifyEvent?
  /// Whether its `userInfo` has been searched, and found harmless.
  var hasSafeUserInfo: Bool = false
  /// Those that span lists, and have had this post.
  var successions: [Succession]?
  private var cachedIsOnMainActor: Bool?
  private var namedTasks: TaskProgress = .notStarted
  private var wildcardTasks: TaskProgress = .notStarted

  @inline(__always)
  init(to key: TopicKey, _ options: PostOptions, mainHorizon: UInt64? = nil) {
    (self.key, self.options, self.mainHorizon) = (key, options, mainHorizon)
  }

  /// A post can meet two task lists: that of its name, and that of `.all`.
  subscript(listOf task: TaskSettings) -> TaskProgress {
    get { task.isWildcard ? wildcardTasks : namedTasks }
    set { if task.isWildcard { wildcardTasks = newValue } else { namedTasks = newValue } }
  }

  var isOnMainActor: Bool {
    mutating get {
      let answer: Bool = cachedIsOnMainActor ?? MainQueue.isCurrent
      cachedIsOnMainActor = answer
      return answer
    }
  }

  /// The post as a value that may be kept. It is made on first use, since it boxes the payload.
  ///
  /// `payload` may also be what a decoder has made of it, since that has asked for the event before.
  mutating func event<Payload: Sendable>(of payload: Payload) -> NotifyEvent {
    if let cachedEvent { return cachedEvent }
    let event: NotifyEvent =
      Payload.self == NotifyEvent.self
      ? asSameType(payload)
      : NotifyEvent(
        key,
        data: Payload.self == Void.self || options.hidesPayload ? nil : .some(payload),
        sender: options.sender
      )
    cachedEvent = event
    return event
  }

  /// Call it before the user's code may run, whose own blocks must come later.
  @inline(__always)
  mutating func submitBlock() {
    if let call = unsubmitted.take() { call.lane.submit(call) }
  }

  /// Call it when every registration has had the post.
  @inline(__always)
  mutating func end() {
    if context != nil || cachedEvent != nil { endQueueing() }
  }

  @inline(never)
  private mutating func endQueueing() {
    submitBlock()
    if case .queued(let run) = namedTasks { run.seal() }
    if case .queued(let run) = wildcardTasks { run.seal() }
    replacedValue = nil
    MainChores.runIfOverdue()
  }
}
