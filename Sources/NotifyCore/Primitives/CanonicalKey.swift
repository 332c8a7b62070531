// Invariants: a table's values are safe to share, or it is asked on the main actor alone, where they are then freed.
// A key's listing goes before the key does, and no value is hashed, compared or freed under the table's lock.

/// The one object for all values that are equal, for as long as anyone keeps it. It is compared by identity,
/// and so runs none of the user's code under a lock. Releasing it may.
///
/// Unchecked: a subclass adds only constants, whose value only its table looks at.
class CanonicalKey: Hashable, @unchecked Sendable {
  static func == (left: CanonicalKey, right: CanonicalKey) -> Bool { left === right }

  final func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}

/// Finds a value's `CanonicalKey`. It hashes and compares values with no lock held, and keeps no key alive.
///
/// Unchecked: its users share only values that are safe to.
final class CanonicalKeyTable<Value: Hashable>: @unchecked Sendable {
  private final class Key: CanonicalKey, @unchecked Sendable {
    let value: Value
    /// After `value`, so that it is the last to let go.
    private let hold: MainActorHold?
    private let hash: Int
    private let table: CanonicalKeyTable

    init(_ value: Value, hash: Int, in table: CanonicalKeyTable) {
      (self.value, self.hash, self.table) = (value, hash, table)
      hold = table.isOfMainActor ? MainActorHold(ofValueOnMainActor: value) : nil
    }

    deinit {
      table.listings.withLock { [id = ObjectIdentifier(self)] listings in
        listings[hash]?.removeAll { $0.id == id }
        if listings[hash]?.isEmpty == true { listings.removeAndShrink(hash) }
      }
    }
  }

  private struct Listing {
    let id: ObjectIdentifier
    weak var key: Key?
  }

  /// By hash.
  private let listings: Locked<[Int: [Listing]]> = .init([:])
  private let isOfMainActor: Bool

  /// With `isOfMainActor`, values are freed there.
  init(isOfMainActor: Bool) { self.isOfMainActor = isOfMainActor }

  /// A function that gives an argument's key, as a `CanonicalKey?`. `value` is called wherever that is.
  func function<Argument>(_ value: @escaping (Argument) -> Value) -> ErasedFunction {
    nonisolated(unsafe) let find: (Argument) -> CanonicalKey? = { self.key(for: value($0)) }
    return ErasedFunction { (argument: Argument) in find(argument) }
  }

  private func key(for value: Value) -> CanonicalKey {
    let hash: Int = value.hashValue
    var (others, made): ([Key], Key?) = ([], nil)
    while true {
      let found: [Key] = listings.withLock { listings in
        let found: [Key] = listings[hash]?.compactMap(\.key).filter { !others.contains($0) } ?? []
        if found.isEmpty, let made {
          listings[hash, default: []].append(Listing(id: ObjectIdentifier(made), key: made))
        }
        return found
      }
      if found.isEmpty, let made { return made }
      if let equal = found.first(where: { $0.value == value }) { return equal }
      others += found
      made = made ?? Key(value, hash: hash, in: self)
    }
  }
}
