// A post in progress, as an observation sees it.
//
// Invariants: `payload` points to a value of `payloadType`, and `center`, `payload` and `sender`
// are borrowed from the posting call. So a `Post` lives on that call's stack, and what must outlast
// it takes `event`.

/// One post, with its payload's type erased, and what its observers have worked out so far.
package struct Post: ~Copyable {
  /// How far a post has come through one task list.
  package enum TaskProgress {
    case notStarted
    case runningInline
    case stopped
    /// The object takes the remaining tasks, and is released when the post ends.
    case deferred(AnyObject)
  }

  package unowned(unsafe) let center: NotifyCenter
  private let key: TopicKey
  private let payload: UnsafeRawPointer
  private let payloadType: any Any.Type
  private unowned(unsafe) let sender: AnyObject?
  let senderKey: SenderKey
  let sticky: StickyMark

  private var cachedEvent: NotifyEvent?
  private var cachedIsOnMainActor: Bool?
  var hasCaughtUpOnMainActor: Bool
  var hasForward: Bool = false
  /// The earliest observation whose `from:` object this post has found alive.
  var senderAliveSince: UInt64 = .max
  private var namedTasks: TaskProgress = .notStarted
  private var wildcardTasks: TaskProgress = .notStarted

  /// A post can meet two task lists: that of its name, and that of `.all`.
  package subscript(tasksOfWildcard isWildcard: Bool) -> TaskProgress {
    get { isWildcard ? wildcardTasks : namedTasks }
    set { if isWildcard { wildcardTasks = newValue } else { namedTasks = newValue } }
  }

  /// The caller keeps what `payload` points to, the sender and the center alive.
  init<Payload>(
    _ payload: UnsafePointer<Payload>,
    to key: TopicKey,
    _ envelope: PostOptions,
    in center: NotifyCenter
  ) {
    self.center = center
    self.key = key
    self.payload = UnsafeRawPointer(payload)
    payloadType = Payload.self
    sender = envelope.sender
    senderKey = envelope.senderKey
    sticky = envelope.sticky
    hasCaughtUpOnMainActor = envelope.hasCaughtUpOnMainActor
  }

  /// The post as a value that may be kept. Made on first use, since it boxes the payload.
  package var event: NotifyEvent {
    mutating get {
      if payloadType == NotifyEvent.self { return payload.load(as: NotifyEvent.self) }
      if let cachedEvent { return cachedEvent }
      func makeEvent<Payload>(_: Payload.Type) -> NotifyEvent {
        NotifyEvent(
          key,
          payload: payload.assumingMemoryBound(to: Payload.self).pointee,
          sender: sender
        )
      }
      let event: NotifyEvent = makeEvent(payloadType)
      cachedEvent = event
      return event
    }
  }

  var isOnMainActor: Bool {
    mutating get {
      let answer: Bool = cachedIsOnMainActor ?? MainQueue.isCurrent
      cachedIsOnMainActor = answer
      return answer
    }
  }

  /// Calls `body` with the post's data as a `Payload`, if it is one or can be decoded as one.
  @inline(__always)
  package mutating func withPayload<Payload>(
    for observation: Registration,
    decode: PayloadDecoder<Payload>?,
    _ body: (inout Post, Payload) -> Void
  ) {
    if payloadType == Payload.self {
      lend(payload.assumingMemoryBound(to: Payload.self)) { body(&self, $0) }
    } else {
      withConvertedPayload(for: observation, decode: decode, body)
    }
  }

  // Out of line, because merely mentioning `Payload?` costs a metadata look-up.
  @inline(never)
  private mutating func withConvertedPayload<Payload>(
    for observation: Registration,
    decode: PayloadDecoder<Payload>?,
    _ body: (inout Post, Payload) -> Void
  ) {
    if Payload.self == Void.self, decode == nil {
      body(&self, unsafeBitCast((), to: Payload.self))
    } else if observation.isOrphaned {
      // It has ended, so it neither decodes nor has a mismatch to report.
      observation.expire()
    } else if let converted = center.payload(of: event, decode: decode) {
      body(&self, converted)
    }
  }
}

/// Passes on the value at `pointer` in place. Plain `pointee` would copy it, and so retain.
@inline(__always)
package func lend<Value: ~Copyable>(
  _ pointer: UnsafePointer<Value>,
  to body: (borrowing Value) throws -> Void
) rethrows {
  try body(pointer.pointee)
}
