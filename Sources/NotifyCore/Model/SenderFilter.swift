/// The sender that an observation listens to.
final class SenderFilter: @unchecked Sendable {
  // Unchecked: set once, in `init`. A value is the user's, and unchecked as it is in Foundation.
  /// `.none` for a value, which may be posted in a box whose hash can't be foreseen.
  let key: SenderKey
  private(set) weak var object: AnyObject?
  private let value: (type: any Any.Type, isEqual: (Any) -> Bool)?

  private init(object: AnyObject?, value: AnyHashable?) {
    key = SenderKey(object)
    self.value = value.map { (type(of: $0.base), Self.equality(to: $0)) }
    self.object = object
  }

  /// Nil for `.none`, and for a value that can match nothing.
  static func matching(_ sender: Sender) -> SenderFilter? {
    switch sender {
    case .object(let object): SenderFilter(object: object, value: nil)
    case .value(let value): SenderFilter(object: nil, value: value)
    case .none, .opaque: nil
    }
  }

  var isForObject: Bool { key != .none }

  var isGone: Bool { isForObject && object == nil }

  var summary: String { (object.map { type(of: $0) } ?? value?.type).map { "\($0)" } ?? "nobody" }

  /// Whether a notification's `object` is this sender. Comparing values runs user code.
  func matches(_ candidate: Any?) -> Bool {
    guard let candidate else { return false }
    if let value { return value.isEqual(candidate) }
    guard case .object(let instance) = Sender(candidate), SenderKey(instance) == key else {
      return false
    }
    // Once the sender has begun its `deinit`, a live object at its address is another.
    return object != nil || surviving(instance) == nil
  }

  /// A cast to the value's own type opens any box: `NSString`, `NSNumber`, or a struct's on Apple's
  /// platforms.
  private static func equality(to value: AnyHashable) -> (Any) -> Bool {
    func equality<Value: Hashable>(to typed: Value) -> (Any) -> Bool {
      { candidate in
        if let same = candidate as? Value { return same == typed }
        // Numbers of different types may be equal too.
        if case .value(let other) = Sender(candidate) {
          return other == value
        } else {
          return false
        }
      }
    }
    if let identity = value.base as? TypeIdentity {
      return { ($0 as? any Any.Type).map(TypeIdentity.init) == identity }
    }
    guard let base = value.base as? any Hashable else { return equality(to: value) }
    return equality(to: base)
  }
}
