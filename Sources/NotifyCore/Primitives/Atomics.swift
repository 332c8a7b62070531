// The single-word atomics that the other layers use.
//
// Invariants: each type owns its word, and never shows its address. Every operation is
// sequentially consistent, unless its name says otherwise.

/// A Boolean shared between threads.
struct AtomicFlag: ~Copyable, Sendable {
  private let word: AtomicWord

  init(_ value: Bool) { word = .allocate(value ? 1 : 0) }

  deinit { word.deallocate() }

  var value: Bool {
    @inline(__always) get { word.load() != 0 }
  }

  /// Stores `value`, and returns whether that changed the flag.
  @discardableResult
  func set(_ value: Bool) -> Bool {
    self.value != value && (word.exchange(value ? 1 : 0) != 0) != value
  }
}

/// A count shared between threads.
struct AtomicCounter: ~Copyable, Sendable {
  private let word: AtomicWord

  init(_ value: Int64 = 0) { word = .allocate(UInt64(bitPattern: value)) }

  deinit { word.deallocate() }

  var value: Int64 { Int64(bitPattern: word.load()) }

  func set(_ value: Int64) { word.store(UInt64(bitPattern: value)) }

  /// For a count that another orders, and that other threads only compare with their own values.
  func setWithoutFence(_ value: Int64) { word.storeReleasing(UInt64(bitPattern: value)) }

  /// Returns the new value.
  @discardableResult
  func add(_ amount: Int64) -> Int64 {
    Int64(bitPattern: word.add(UInt64(bitPattern: amount))) &+ amount
  }

  /// Returns whether `value` was greater than the count, which it then becomes.
  func raise(to value: Int64) -> Bool { update { $0 < value ? value : nil } }

  /// Stores what `change` makes of the count, and returns false if that is nil.
  func update(_ change: (Int64) -> Int64?) -> Bool {
    while true {
      let old: UInt64 = word.load()
      guard let new = change(Int64(bitPattern: old)) else { return false }
      if word.replace(old, with: UInt64(bitPattern: new)) { return true }
    }
  }
}

/// A base class with atomic flags. They take no allocation, for
/// objects of which there are very many.
class FlaggedObject: @unchecked Sendable {
  /// Reached through `word` alone. It is the first stored property, and so is found in place.
  private final var storage: UInt64

  init(flags: UInt64 = 0) { storage = flags }

  final var flags: UInt64 {
    @inline(__always) get {
      defer { _fixLifetime(self) }
      return word.load()
    }
  }

  /// Sets these flags, and returns the flags as they were.
  @inline(__always)
  final func insertFlags(_ flags: UInt64) -> UInt64 {
    defer { _fixLifetime(self) }
    return word.insertBits(flags)
  }

  /// For a count above the flags: adds `one`, unless the count is zero.
  @inline(__always)
  final func addUnlessBelow(_ one: UInt64) -> Bool {
    defer { _fixLifetime(self) }
    while true {
      let old: UInt64 = word.load()
      guard old >= one else { return false }
      if word.replace(old, with: old &+ one) { return true }
    }
  }

  /// Wraps around.
  final func addToFlags(_ amount: UInt64) {
    _ = word.add(amount)
    _fixLifetime(self)
  }

  /// For a flag that one thread at a time changes.
  final func toggleFlag(_ flag: UInt64) { addToFlags(flags & flag == 0 ? flag : 0 &- flag) }

  final var word: AtomicWord {
    @inline(__always) get { AtomicWord(firstPropertyOf: self) }
  }
}
