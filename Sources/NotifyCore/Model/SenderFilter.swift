/// The sender that an observation listens to.
final class SenderFilter: @unchecked Sendable {
  // Unchecked: set once, in `init`. A value is the user's, and unchecked as it is in Foundation.
  let key: SenderKey
  /// Stored, because asking whether `value` is nil is a call into the runtime on each post.
  let isForObject: Bool
  private(set) weak var object: AnyObject?
  private let value: AnyHashable?

  init(object: AnyObject) {
    (key, isForObject, value) = (SenderKey(object), true, nil)
    self.object = object
  }

  init(value: AnyHashable) {
    (key, isForObject, self.value) = (SenderKey(value: value), false, value)
  }

  /// Nil for `.none`, and for a value that can match nothing.
  static func matching(_ sender: Sender) -> SenderFilter? {
    switch sender {
    case .object(let object): SenderFilter(object: object)
    case .value(let value): SenderFilter(value: value)
    case .none, .opaque: nil
    }
  }

  /// Something that keeps the sender alive, and lets go of it on the main actor  if asked to.
  @inline(never)
  func holdObject(onMainActor: Bool) -> AnyObject? {
    onMainActor ? object.map(MainActorHold.init) : object
  }

  var isGone: Bool { isForObject && object == nil }

  /// Whether this is the filter for `sender`. Comparing values runs user code.
  func matches(_ sender: @autoclosure () -> Sender, key: SenderKey) -> Bool {
    guard key == self.key else { return false }
    // Two live objects with one address are one object.
    if isForObject { return object != nil }
    if case .value(let other) = sender() { return other == value } else { return false }
  }

  var summary: String { (object ?? value?.base).map { "\(type(of: $0))" } ?? "nobody" }
}
