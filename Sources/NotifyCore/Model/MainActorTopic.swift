/// A topic whose payload stays on the main actor, and so need not be `Sendable`.
///
/// ```swift
/// extension MainActorTopic<Episode> {
///   static let selected = MainActorTopic(name: "episode.selected")
/// }
/// ```
///
/// It is posted and observed on the main actor alone. It takes the same options as a ``NotifyTopic``, and its
/// filters and keys run on the main actor. Other observers of its name hear the post with no data.
public struct MainActorTopic<Payload>: _NonisolatedTopic, Hashable, CustomStringConvertible {
  let topic: NotifyTopic<MainActorPayload<Payload>>

  /// Creates a topic.
  @_disfavoredOverload  // So that `.init(name:)` in a call means a `NotifyTopic`.
  public init(name: String) { topic = NotifyTopic(name: name) }

  init(carriedBy topic: NotifyTopic<MainActorPayload<Payload>>) { self.topic = topic }

  /// The name that posts and observers meet under.
  public var name: String { topic.name }

  /// The topic's name.
  public var description: String { name }
}

/// Unchecked: it is made and read on the main actor, and its post hides it from other observers.
struct MainActorPayload<Value>: PayloadWrapper, @unchecked Sendable {
  let value: Value

  init(_ value: Value) { self.value = value }

  /// From a post of another kind under the same name.
  init?(data: Any?) {
    guard let value = exactly((), as: Value.self) ?? data.flatMap({ $0 as? Value }) else {
      return nil
    }
    self.value = value
  }

  static var wrappedType: any Any.Type { Value.self }
}
