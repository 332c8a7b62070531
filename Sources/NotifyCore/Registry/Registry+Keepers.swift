// A name is sticky for a payload type while it has a last value or a sticky observer of that type. A
// keeper then heads its list, so posts of other names pay nothing for it.

/// One name's keeper of one type, and why it is needed.
struct Keeper {
  let registration: Registration
  fileprivate var observerCount: Int = 0
  fileprivate var hasValue: Bool = false
}

extension Registry {
  /// Call it when a name has gained or lost its last value, or that has changed its type.
  func updateKeepers(of key: TopicKey, from values: StickyValues) {
    write { state, afterUnlock in
      // Read under the lock, so that the last to come leaves it right.
      let value: StickyValues.Value? = values.value(of: key)
      afterUnlock.releaseLater(value)
      let known: [any Sendable.Type] =
        state.channel(key)?.topic.keepers.map(\.registration.payloadType) ?? []
      for type in (value.map { [$0.type] } ?? []) + known {
        state.changeKeeper(of: type, for: key, in: self, afterUnlock: &afterUnlock) {
          $0.hasValue = type == value?.type
        }
      }
      value?.markAsKept()
    }
  }
}

extension Registry.State {
  /// Counts an observer that comes or goes, if it listens through a sticky topic.
  mutating func countStickyObserver(
    _ observer: Registration,
    by change: Int,
    for key: TopicKey,
    in registry: Registry,
    afterUnlock: inout AfterUnlock
  ) {
    guard let type = observer.extras?.stickyOrder?.type else { return }
    changeKeeper(of: type, for: key, in: registry, afterUnlock: &afterUnlock) {
      $0.observerCount += change
    }
  }

  fileprivate mutating func changeKeeper<Payload: Sendable>(
    of type: Payload.Type,
    for key: TopicKey,
    in registry: Registry,
    afterUnlock: inout AfterUnlock,
    _ change: (inout Keeper) -> Void
  ) {
    var keepers: [Keeper] = channel(key)?.topic.keepers ?? []
    let known: Keeper? = keepers.firstIndex { $0.registration.payloadType == type }.map {
      keepers.remove(at: $0)
    }
    let options: ObserverOptions = .init(.keeper, nil, .normal, #fileID, #line)
    var keeper: Keeper =
      known ?? Keeper(registration: Registration(options, taking: type, extras: .init()))
    change(&keeper)
    let isNeeded: Bool = keeper.hasValue || keeper.observerCount > 0
    if isNeeded, known == nil {
      add(keeper.registration, to: key, Lifespan(), in: registry, afterUnlock: &afterUnlock)
    }
    channel(key)?.topic.keepers = isNeeded ? keepers + [keeper] : keepers
    if !isNeeded, known != nil { remove(keeper.registration, afterUnlock: &afterUnlock) }
  }
}
