// The calls through which the public API and the facades add, find and end observations.

extension NotifyCenter {
  func add(_ observation: Registration, to key: TopicKey) -> ObserverToken {
    registry.write { $0.add(observation, to: key, in: self, aftermath: &$1) }
    return ObserverToken(observation)
  }

  /// Adds `observation`, or replaces the one with its identity. The token follows replacements.
  @discardableResult
  package func addUnique(_ observation: UniqueRegistration, to key: TopicKey) -> ObserverToken {
    ObserverToken(registry.write { $0.addUnique(observation, to: key, in: self, aftermath: &$1) })
  }

  package func findUnique(
    _ identity: UniqueRegistration.Identity,
    of key: TopicKey
  ) -> UniqueRegistration? {
    registry.withLedger { ledger, _ in ledger.channel(key)?.uniques[identity] }
  }

  /// Ends the observation with this identity, and returns it.
  @discardableResult
  package func removeUnique(
    _ identity: UniqueRegistration.Identity,
    of key: TopicKey
  ) -> UniqueRegistration? {
    registry.write { ledger, aftermath in
      let found: UniqueRegistration? = ledger.channel(key)?.uniques[identity]
      if let found { ledger.remove(found, aftermath: &aftermath) }
      return found
    }
  }

  package func removeAllUniques(of key: TopicKey) {
    registry.write { ledger, aftermath in
      for found in ledger.channel(key).map({ Array($0.uniques.values) }) ?? [] {
        ledger.remove(found, aftermath: &aftermath)
      }
    }
  }

  /// The observations of `key` that have no sender filter, in call order. Takes no lock.
  package func unfilteredObservations(of key: TopicKey) -> [Registration] {
    let thread: CurrentThread = .current
    let reading: Reading = .init(key, in: registry.names, on: thread)
    defer { reading.end(on: thread) }
    return reading.cursor.collect()
  }
}
