/// The function of a `per`. Two are equal only if they are the same.
struct PayloadKeys: Sendable, Equatable {
  /// A second `per` divides each key of the first.
  private struct Path<Key: Hashable>: Hashable {
    let parent: CanonicalKey?
    let key: Key
  }

  private let function: ErasedFunction

  /// With `isOfMainActor`, it is asked there alone, and the keys are freed there. Otherwise they are `Sendable`.
  init<Payload, Key: Hashable>(
    within parent: PayloadKeys?,
    isOfMainActor: Bool = false,
    _ key: @escaping @Sendable (Payload) -> Key
  ) {
    let table: CanonicalKeyTable<Path<Key>> = .init(isOfMainActor: isOfMainActor)
    function = table.function { (payload: Payload) in
      Path(parent: parent?.key(of: payload), key: key(payload))
    }
  }

  private init(_ function: ErasedFunction) { self.function = function }

  static func == (left: PayloadKeys, right: PayloadKeys) -> Bool {
    left.function === right.function
  }

  /// It runs the user's code. Nil for a payload of another type.
  func key<Payload>(of payload: Payload) -> CanonicalKey? { function.call(payload, otherwise: nil) }

  /// The same keys, for events from which `payload` reads the payload.
  func ofEvents<Payload>(_ payload: @escaping @Sendable (NotifyEvent) -> Payload?) -> PayloadKeys {
    PayloadKeys(ErasedFunction { (event: NotifyEvent) in payload(event).flatMap(key) })
  }
}
