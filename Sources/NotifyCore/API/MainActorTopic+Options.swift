extension MainActorTopic: _ListeningTopic {
  /// This topic, with one more option.
  public func _adding(_ option: _ListeningOption) -> MainActorTopic {
    MainActorTopic(carriedBy: topic._adding(option))
  }

  /// This topic, with only the payloads that `isIncluded` accepts. It runs on the main actor.
  public func filter(_ isIncluded: @escaping @MainActor (Payload) -> Bool) -> MainActorTopic {
    adding { $0.addFilter(unwrapping(isIncluded)) }
  }

  /// This topic, with `latest`, `buffered`, `debounced` and `throttled` applied to each key alone.
  ///
  /// The keys are made, compared and freed on the main actor.
  public func per<Key: Hashable>(_ key: @escaping @MainActor (Payload) -> Key) -> MainActorTopic {
    adding {
      $0.buffering.keys = PayloadKeys(
        within: $0.buffering.keys,
        isOfMainActor: true,
        unwrapping(key)
      )
    }
  }

  // Swift 5 mode warns when a key path becomes a main-actor function.

  /// This topic, with only the payloads whose property is true. It is read on the main actor.
  public func filter(_ isIncluded: KeyPath<Payload, Bool>) -> MainActorTopic {
    filter(assumingMainActor(isIncluded))
  }

  /// This topic, with its other options applied to each value of a property. It is read on the main actor.
  public func per<Key: Hashable>(_ key: KeyPath<Payload, Key>) -> MainActorTopic {
    per(assumingMainActor(key))
  }

  /// This topic and another of the same payload type as one, for observing only.
  public func or(_ other: MainActorTopic) -> MainActorTopic {
    MainActorTopic(carriedBy: topic.or(other.topic))
  }

  /// A confined observer's closures are called on the main actor alone.
  private func unwrapping<Result>(
    _ function: @escaping @MainActor (Payload) -> Result
  ) -> @Sendable (MainActorPayload<Payload>) -> Result {
    let unchecked: @Sendable (Payload) -> Result = assumingMainActor(function)
    return { unchecked($0.value) }
  }
}
