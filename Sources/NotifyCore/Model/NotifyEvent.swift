import Foundation

/// A post of any kind, as string topics and ``NotifyTopic/all`` hear it.
///
/// As in Foundation, the compiler doesn't check that ``sender`` and ``userInfo`` are safe to use
/// on another thread, nor ``data`` when it came out of a `userInfo`.
public struct NotifyEvent: @unchecked Sendable {
  private enum Form {
    case typed
    case foundationStyle
    /// A Foundation-style post whose data is what a decoder has made of it.
    case decoded
    /// A post through a topic with `encoding:`.
    case encoded
  }

  /// What `source` is.
  private enum SourceKind {
    /// The class instance that posted.
    case sender
    /// A `MainActorHold` of one that posted from there.
    case hold
    case parts
  }

  /// The source of the few events that need more than a class instance.
  private final class Parts {
    /// The notification's object, unless that is a Foundation-style post's class instance.
    let otherObject: Any?
    let encoder: TopicCoding?
    /// Last, as `source` is.
    let sender: (source: AnyObject?, kind: SourceKind)

    init(_ event: NotifyEvent, otherObject: Any?, encoder: TopicCoding?) {
      (sender, self.otherObject, self.encoder) = (
        (event.source, event.sourceKind), otherObject, encoder
      )
    }
  }

  /// An event's sender, while the event must not keep it alive.
  struct PartedSender {
    fileprivate weak var object: AnyObject?
    fileprivate let wasHeld: Bool
    fileprivate let isEncodedObject: Bool
  }

  /// The `userInfo` key under which typed and Foundation-style code find each other's data.
  public static let dataKey: String = "NotifyEvent.data"

  // In no box, so that most posts make their event without an allocation.
  let key: TopicKey

  /// The `userInfo` of a Foundation-style post, or of a post through a topic with `encoding:`.
  public private(set) var userInfo: [AnyHashable: Any]?

  /// The data, or else a `CarriedMessage` or nothing. Not optional, which would be slower to copy and to destroy.
  /// It is destroyed after `userInfo`, which may have a part of that message.
  private var payload: any Sendable

  /// One reference, since even one that is nil takes time to copy and to destroy. It is destroyed after
  /// whatever else may have the sender, so that a hold is the last to let go.
  private var source: AnyObject?
  private var hasData: Bool
  private var sourceKind: SourceKind
  private var form: Form = .typed

  /// The name that the event was posted under.
  public var name: String { key.name }

  /// The typed payload, the published data, or what `userInfo` has under ``dataKey``.
  ///
  /// It is nil for a `Void` topic.
  public var data: (any Sendable)? { hasData ? .some(payload) : dataInUserInfo }

  /// Who posted. It is nil if nobody was named, for a replay, and for a sender in its `deinit`.
  public var sender: Any? {
    let (source, kind): (AnyObject?, SourceKind) = parts?.sender ?? (source, sourceKind)
    guard let source else { return parts?.otherObject }
    return kind == .hold ? (source as? MainActorHold)?.object : source
  }

  private var parts: Parts? { sourceKind == .parts ? source as? Parts : nil }

  var isFoundationStyle: Bool { form == .foundationStyle || form == .decoded }

  var isEncoded: Bool { form == .encoded }

  /// What a Foundation-style post has brought, unless a decoder has read it.
  var undecodedUserInfo: [AnyHashable: Any]? { form == .foundationStyle ? userInfo : nil }

  var carriedMessage: CarriedMessage? { payload as? CarriedMessage }

  /// The sender as Foundation-style observers see it.
  var object: Any? { isEncoded ? parts?.otherObject : sender }

  var notification: Notification {
    Notification(
      name: Notification.Name(name),
      object: source == nil ? nil : object,
      userInfo: form == .typed && hasData ? [Self.dataKey: payload] : userInfo
    )
  }

  private var dataInUserInfo: (any Sendable)? {
    @inline(never) get { isFoundationStyle ? userInfo?[Self.dataKey].map(assumingSendable) : nil }
  }

  /// The topic that encoded a post gets the payload itself, which decoding might not restore.
  func needsDecoding(by coding: TopicCoding) -> Bool {
    isFoundationStyle || (isEncoded && parts?.encoder !== coding)
  }

  /// This event, with what a decoder has made of it as its data.
  func decoded<Payload: Sendable>(as payload: Payload) -> NotifyEvent {
    guard Payload.self != NotifyEvent.self, form != .typed else { return self }
    var event: NotifyEvent = self
    (event.payload, event.hasData) = (payload, Payload.self != Void.self)
    if !isEncoded { event.form = .decoded }
    return event
  }

  @inline(__always)
  init(
    _ key: TopicKey,
    data: consuming (any Sendable)?,
    sender: AnyObject,
    on thread: ThreadContext
  ) {
    self.key = key
    switch consume data {
    case .some(let data):
      payload = data
      hasData = true
    case .none:
      payload = ()
      hasData = false
    }
    (source, sourceKind) = Self.hold(sender, on: thread)
  }

  /// The event of a typed post.
  @inline(__always)
  init<Payload: Sendable>(_ key: TopicKey, payload: Payload, sender: AnyObject?) {
    if Payload.self == NotifyEvent.self {
      self.init(key, passingOn: payload, sender: sender)
    } else {
      self.init(key, payload, hasData: Payload.self != Void.self, sender: sender)
    }
  }

  /// `value` itself if it is an event, or else an event with no sender that has it as its data.
  init(wrapping value: some Sendable, under key: TopicKey) {
    self = exactly(value, as: NotifyEvent.self) ?? NotifyEvent(key, payload: value, sender: nil)
  }

  /// The event of a typed post through a topic with `encoding:`.
  init<Payload: Sendable>(
    _ key: TopicKey,
    encoding payload: Payload,
    with coding: TopicCoding,
    sender: AnyObject?
  ) {
    let notification: Notification = coding.encode(
      payload,
      in: Notification(name: Notification.Name(key.name), object: surviving(sender))
    )
    self.init(key, payload, hasData: Payload.self != Void.self, sender: sender)
    (form, userInfo) = (.encoded, notification.userInfo)
    add(otherObject: notification.object, encoder: coding)
  }

  init(_ key: TopicKey, notification: Notification) {
    self.init(key, (), hasData: false, sender: nil)
    (form, userInfo) = (.foundationStyle, notification.userInfo)
    let sender: Sender = .init(notification.object)
    if let object = sender.object {
      (source, sourceKind) = Self.hold(object, on: .current)
    } else if sender.isSome {
      add(otherObject: notification.object, encoder: nil)
    }
  }

  init(_ key: TopicKey, notification: Notification, carrying message: CarriedMessage) {
    self.init(key, notification: notification)
    payload = message
  }

  @inline(__always)
  private init(_ key: TopicKey, _ payload: some Sendable, hasData: Bool, sender: AnyObject?) {
    self.key = key
    self.payload = payload
    self.hasData = hasData
    (source, sourceKind) = sender == nil ? (nil, .sender) : Self.hold(sender, on: .current)
  }

  @inline(never)
  private init(_ key: TopicKey, passingOn payload: some Sendable, sender: AnyObject?) {
    let event: NotifyEvent = asSameType(payload)
    self.init(key, event.payload, hasData: event.hasData, sender: sender)
    (form, userInfo) = (event.form == .decoded ? .foundationStyle : event.form, event.userInfo)
    if event.isEncoded { add(otherObject: event.object, encoder: event.parts?.encoder) }
  }

  @inline(__always)
  private static func hold(
    _ sender: AnyObject?,
    on thread: ThreadContext
  ) -> (AnyObject?, SourceKind) {
    thread.isOnMainQueue
      ? (MainActorHold(ifSurviving: sender), .hold) : (surviving(sender), .sender)
  }

  /// Takes out a sender that is a class instance.
  mutating func partFromSender() -> PartedSender? {
    let old: Parts? = parts
    let (source, kind): (AnyObject?, SourceKind) = old?.sender ?? (source, sourceKind)
    guard source != nil, let object = sender.flatMap(classInstance) else { return nil }
    let isEncodedObject: Bool = old?.otherObject.flatMap(classInstance) === object
    (self.source, sourceKind) = (nil, .sender)
    if let old { add(otherObject: isEncodedObject ? nil : old.otherObject, encoder: old.encoder) }
    return PartedSender(object: object, wasHeld: kind == .hold, isEncodedObject: isEncodedObject)
  }

  /// Puts it back, if it is still alive.
  mutating func rejoin(_ parted: PartedSender) {
    guard let object = parted.object else { return }
    let old: Parts? = parts
    (source, sourceKind) = parted.wasHeld ? (MainActorHold(object), .hold) : (object, .sender)
    if let old {
      add(otherObject: parted.isEncodedObject ? object : old.otherObject, encoder: old.encoder)
    }
  }

  private mutating func add(otherObject: Any?, encoder: TopicCoding?) {
    (source, sourceKind) = (Parts(self, otherObject: otherObject, encoder: encoder), .parts)
  }
}

extension NotifyEvent: CustomStringConvertible {
  /// The event's name, and its data or `userInfo`.
  public var description: String {
    hasData ? "\(name): \(payload)" : userInfo.map { "\(name): \($0)" } ?? name
  }
}
