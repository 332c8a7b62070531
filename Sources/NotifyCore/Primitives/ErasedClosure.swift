// Closures with their isolation, their owner's type and their argument's type taken off.
//
// Invariants:
// - A closure that takes an owner is called with the owner that it was made with, and with no
//   other: the two are stored together, and only this file calls it.
// - A `CallableElement` calls its closure only with the argument type that it was made with.
// - Whoever erases a closure's isolation calls it only with that isolation.
// - Each cast is between closures that are called alike: isolation and `isolated` don't change
//   how a synchronous function is called, and every class reference is passed in one way.
// - Closures are cast inside a struct. Cast bare, each would be wrapped in two thunks.

/// Any closure, as it is stored.
private struct Stored {
  /// A closure as two plain words.
  typealias Bits = (UInt, UInt)

  let call: () -> Void

  var bits: Bits { unsafeBitCast(self, to: Bits.self) }

  /// Bits that own a reference, which `init(taking:)` gives back.
  var retainedBits: Bits {
    var bits: Bits = (0, 0)
    withUnsafeMutablePointer(to: &bits) {
      $0.withMemoryRebound(to: Stored.self, capacity: 1) { $0.initialize(to: self) }
    }
    return bits
  }

  init?(taking bits: consuming Bits) {
    guard bits != (0, 0) else { return nil }
    self = withUnsafeMutablePointer(to: &bits) {
      $0.withMemoryRebound(to: Stored.self, capacity: 1) { $0.move() }
    }
  }

  /// Views `bits` as the closure that they were, whose owner the caller keeps alive.
  @inline(__always)
  static func view<Closure: ~Copyable>(
    _ bits: Bits,
    as _: Closure.Type,
    _ body: (borrowing Closure) throws -> Void
  ) rethrows {
    try withUnsafePointer(to: bits) {
      try withPointee(of: UnsafeRawPointer($0).assumingMemoryBound(to: Closure.self), body)
    }
  }
}

// Noncopyable, so that a call through a pointer to one doesn't retain its context.
private struct Plain<Argument>: ~Copyable {
  let call: (Argument) throws -> Void
}

private struct Owned<Owner: AnyObject, Argument>: ~Copyable {
  let call: (Owner, Argument) throws -> Void
}

/// A synchronous closure on its way into a `CallableElement`, with its owner if it takes one.
struct ErasedClosure<Argument> {
  private struct Isolated {
    let call: @isolated(any) @Sendable (Argument) throws -> Void
  }

  private struct IsolatedOwned<Owner: AnyObject> {
    let call: @isolated(any) @Sendable (Owner, Argument) throws -> Void
  }

  private struct ActorOwned<Owner: Actor> {
    let call: @Sendable (isolated Owner, Argument) throws -> Void
  }

  let owner: AnyObject?
  fileprivate let stored: Stored

  @inline(__always)
  private init<Wrapper: ~Copyable>(_ wrapper: borrowing Wrapper, owner: AnyObject?) {
    self.owner = owner
    stored = withUnsafePointer(to: wrapper) { UnsafeRawPointer($0).load(as: Stored.self) }
  }

  @inline(__always)
  private init(_ stored: Stored, for owner: AnyObject?) {
    self.owner = owner
    self.stored = stored
  }

  @inline(__always)
  init(plain call: @escaping (Argument) throws -> Void) { self.init(Plain(call: call), owner: nil) }

  @inline(__always)
  init<Owner: AnyObject>(owner: Owner, plain call: @escaping (Owner, Argument) throws -> Void) {
    self.init(Owned(call: call), owner: owner)
  }

  @inline(__always)
  init(isolated call: @escaping @isolated(any) @Sendable (Argument) throws -> Void) {
    self.init(unsafeBitCast(Isolated(call: call), to: Stored.self), for: nil)
  }

  @inline(__always)
  init<Owner: AnyObject>(
    owner: Owner,
    isolated call: @escaping @isolated(any) @Sendable (Owner, Argument) throws -> Void
  ) {
    self.init(unsafeBitCast(IsolatedOwned(call: call), to: Stored.self), for: owner)
  }

  /// `call`, with an argument that `convert` makes at each call.
  init<Owner: AnyObject, Converted>(
    owner: Owner,
    isolated call: @escaping @isolated(any) @Sendable (Owner, Converted) throws -> Void,
    convert: @escaping @Sendable (Argument) -> Converted
  ) {
    let inner: Stored = ErasedClosure<Converted>(owner: owner, isolated: call).stored
    self.init(
      owner: owner,
      plain: { owner, argument in
        try Stored.view(inner.bits, as: Owned<Owner, Converted>.self) {
          try $0.call(owner, convert(argument))
        }
      }
    )
  }

  init<Owner: Actor>(
    actor: Owner,
    _ call: @escaping @Sendable (isolated Owner, Argument) throws -> Void
  ) {
    self.init(unsafeBitCast(ActorOwned(call: call), to: Stored.self), for: actor)
  }
}

/// A list element that may have a weak owner, and a closure.
class CallableElement: ListElement, @unchecked Sendable {
  // Unchecked: `owner` is written once, in `init`, and `closure` only when nobody can call it.
  /// Reading it takes a reference, which may turn out to be the last.
  @exclusivity(unchecked) private(set) final weak var owner: AnyObject?
  /// Kept beside `owner`, which is already nil in the owner's `deinit`.
  final let ownerID: ObjectIdentifier?
  private final let argumentType: ObjectIdentifier
  /// Owns one reference to the closure's context. As a closure, each call would retain it.
  @exclusivity(unchecked) private final var closure: Stored.Bits

  /// An element with no closure.
  init(owner: AnyObject?, rank: Int, flags: UInt64) {
    self.owner = owner
    ownerID = owner.map(ObjectIdentifier.init)
    (argumentType, closure) = (ObjectIdentifier(Never.self), (0, 0))
    super.init(rank: rank, flags: flags)
  }

  @inline(__always)
  init<Argument>(_ erased: ErasedClosure<Argument>, rank: Int, flags: UInt64) {
    owner = erased.owner
    ownerID = erased.owner.map(ObjectIdentifier.init)
    (argumentType, closure) = (ObjectIdentifier(Argument.self), erased.stored.retainedBits)

    super.init(rank: rank, flags: flags)
  }

  deinit {
    var stored: Stored? = .init(taking: closure)
    if stored != nil { Captures.release(&stored) }
  }

  /// Takes the closure out. No call may be running, or start later.
  @inline(never)
  final func takeClosure() -> Captures? {
    defer { closure = (0, 0) }
    return Stored(taking: closure).map { Captures($0) }
  }

  /// Whether there is a closure, and it takes `type`.
  @inline(__always)
  final func takes(_ type: any Any.Type) -> Bool { argumentType == ObjectIdentifier(type) }

  /// Calls the closure. Returns false if it takes another type, or the owner is gone.
  @inline(__always)
  final func call<Argument>(_ argument: Argument) throws -> Bool {
    guard takes(Argument.self), closure.0 != 0 else { return false }
    if ownerID == nil {
      try Stored.view(closure, as: Plain<Argument>.self) { try $0.call(argument) }
    } else {
      guard let owner else { return false }
      try Stored.view(closure, as: Owned<AnyObject, Argument>.self) { try $0.call(owner, argument) }
      _fixLifetime(owner)
    }
    _fixLifetime(self)
    return true
  }
}
