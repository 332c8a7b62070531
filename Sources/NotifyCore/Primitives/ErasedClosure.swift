// Closures with their isolation, their owner's type and their argument's type taken off.
//
// Invariants:
// - A stored closure is called only with the argument type that it was made with, which is checked.
// - Its holder calls it with its own `Match`, and with an owner of its type, if it takes one.
//   It takes the closure out only when no call can be running or can start.
// - Whoever erases a closure's isolation calls it only with that isolation.
// - Each cast is between closures that are called alike: isolation and `isolated` don't change
//   how a synchronous function is called, every class reference is passed in one way, and a generic
//   argument by its address, whether or not it is in a `Wrapper`.
// - An async closure goes to its own actor when it is called, so its isolation makes no difference either.
// - Closures are cast inside a struct. Cast bare, each would be wrapped in two thunks.

/// Any closure, as it is stored.
struct OpaqueClosure {
  /// A closure as two plain words.
  fileprivate typealias Bits = (UInt, UInt)

  private let call: () -> Void

  fileprivate var bits: Bits { unsafeBitCast(self, to: Bits.self) }

  /// Bits that own a reference, which `init(taking:)` gives back.
  fileprivate var retainedBits: Bits {
    var bits: Bits = (0, 0)
    withUnsafeMutablePointer(to: &bits) {
      $0.withMemoryRebound(to: OpaqueClosure.self, capacity: 1) { $0.initialize(to: self) }
    }
    return bits
  }

  fileprivate init?(taking bits: consuming Bits) {
    guard bits.0 != 0 || bits.1 != 0 else { return nil }
    self = withUnsafeMutablePointer(to: &bits) {
      $0.withMemoryRebound(to: OpaqueClosure.self, capacity: 1) { $0.move() }
    }
  }

  /// Views `bits` as the closure that they were, whose owner the caller keeps alive.
  @inline(__always)
  fileprivate static func view<Closure: ~Copyable, Result>(
    _ bits: Bits,
    as _: Closure.Type,
    _ body: (borrowing Closure) throws -> Result
  ) rethrows -> Result {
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

/// A closure on its way into a `StoredClosure`.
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

  private struct Awaited {
    let call: @isolated(any) @Sendable (Argument) async throws -> Void
  }

  private struct AwaitedOwned<Owner: AnyObject> {
    let call: @isolated(any) @Sendable (Owner, Argument) async throws -> Void
  }

  private struct AwaitedOnActor<Owner: Actor> {
    let call: @Sendable (isolated Owner, Argument) async throws -> Void
  }

  fileprivate let stored: OpaqueClosure
  private(set) var isAsync: Bool = false

  @inline(__always)
  private init<Typed: ~Copyable>(_ typed: borrowing Typed) {
    stored = withUnsafePointer(to: typed) { UnsafeRawPointer($0).load(as: OpaqueClosure.self) }
  }

  @inline(__always)
  init(plain call: @escaping (Argument) throws -> Void) { self.init(Plain(call: call)) }

  @inline(__always)
  init<Owner: AnyObject>(plain call: @escaping (Owner, Argument) throws -> Void) {
    self.init(Owned(call: call))
  }

  @inline(__always)
  init(isolated call: @escaping @isolated(any) @Sendable (Argument) throws -> Void) {
    stored = unsafeBitCast(Isolated(call: call), to: OpaqueClosure.self)
  }

  @inline(__always)
  init<Owner: AnyObject>(
    isolated call: @escaping @isolated(any) @Sendable (Owner, Argument) throws -> Void
  ) {
    stored = unsafeBitCast(IsolatedOwned(call: call), to: OpaqueClosure.self)
  }

  init<Owner: AnyObject>(
    takingWrapped call: @escaping @isolated(any) @Sendable (Owner, Argument.Wrapped) throws -> Void
  ) where Argument: Wrapper {
    stored = ErasedClosure<Argument.Wrapped>(isolated: call).stored
  }

  init<Owner: Actor>(onActor call: @escaping @Sendable (isolated Owner, Argument) throws -> Void) {
    stored = unsafeBitCast(ActorOwned(call: call), to: OpaqueClosure.self)
  }

  init(awaiting call: @escaping @isolated(any) @Sendable (Argument) async throws -> Void) {
    (stored, isAsync) = (unsafeBitCast(Awaited(call: call), to: OpaqueClosure.self), true)
  }

  init<Owner: AnyObject>(
    awaiting call: @escaping @isolated(any) @Sendable (Owner, Argument) async throws -> Void
  ) {
    (stored, isAsync) = (unsafeBitCast(AwaitedOwned(call: call), to: OpaqueClosure.self), true)
  }

  init<Owner: Actor>(
    awaitingOnActor call: @escaping @Sendable (isolated Owner, Argument) async throws -> Void
  ) {
    (stored, isAsync) = (unsafeBitCast(AwaitedOnActor(call: call), to: OpaqueClosure.self), true)
  }
}

/// An `ErasedClosure` without its generic type.
struct StoredClosure: ~Copyable {
  /// Shows that a closure's argument type has been checked.
  struct Match<Argument> {
    @inline(__always)
    fileprivate init() {}
  }

  /// An async closure, for one call. It owns nothing.
  struct AsyncCall<Argument> {
    private struct Plain {
      let call: @Sendable (Argument) async throws -> Void
    }

    private struct Owned {
      let call: @Sendable (AnyObject, Argument) async throws -> Void
    }

    private let bits: OpaqueClosure.Bits

    @inline(__always)
    fileprivate init(bits: OpaqueClosure.Bits) { self.bits = bits }

    /// `owner` is nil for a closure that takes none.
    @inline(__always)
    func callAsFunction(
      _ argument: Argument,
      owner: AnyObject?,
      on _: isolated (any Actor)?
    ) async throws
    where Argument: Sendable {
      guard let owner else { return try await unsafeBitCast(bits, to: Plain.self).call(argument) }
      nonisolated(unsafe) let sent: AnyObject = owner
      try await unsafeBitCast(bits, to: Owned.self).call(sent, argument)
    }
  }

  /// The address of the argument's type, plus one for an async closure.
  private let signature: UInt
  /// Owns one reference to the closure's context. As a closure, each call would retain it.
  private var bits: OpaqueClosure.Bits

  /// One that takes no type.
  init() { (signature, bits) = (0, (0, 0)) }

  @inline(__always)
  init<Argument>(_ erased: ErasedClosure<Argument>) {
    (signature, bits) = (
      address(of: Argument.self) + (erased.isAsync ? 1 : 0), erased.stored.retainedBits
    )
  }

  deinit { _ = OpaqueClosure(taking: bits) }

  /// Nil if the closure takes another type, or is async.
  @inline(__always)
  func match<Argument>(_: Argument.Type) -> Match<Argument>? {
    signature == address(of: Argument.self) ? Match() : nil
  }

  @inline(__always)
  func call<Argument>(_ argument: Argument, _: Match<Argument>) throws {
    try OpaqueClosure.view(bits, as: Plain<Argument>.self) { try $0.call(argument) }
  }

  /// The same, for a closure that was made with this owner.
  @inline(__always)
  func call<Argument>(_ argument: Argument, owner: AnyObject, _: Match<Argument>) throws {
    try OpaqueClosure.view(bits, as: Owned<AnyObject, Argument>.self) {
      try $0.call(owner, argument)
    }
  }

  /// Nil unless the closure is async, and takes this type.
  @inline(__always)
  func asyncCall<Argument>(_: Argument.Type) -> AsyncCall<Argument>? {
    signature == address(of: Argument.self) &+ 1 ? AsyncCall(bits: bits) : nil
  }

  mutating func take() -> OpaqueClosure? {
    defer { bits = (0, 0) }
    return OpaqueClosure(taking: bits)
  }
}

/// A filter, a decoder or an encoder, without its generic types.
///
/// Unchecked: it is made from a `Sendable` closure.
final class ErasedFunction: @unchecked Sendable {
  private struct Function<Argument, Result>: ~Copyable {
    let call: (Argument) -> Result
  }

  private let types: (argument: ObjectIdentifier, result: ObjectIdentifier)
  private let stored: OpaqueClosure

  init<Argument, Result>(_ function: @escaping @Sendable (Argument) -> Result) {
    types = (ObjectIdentifier(Argument.self), ObjectIdentifier(Result.self))
    stored = withUnsafePointer(to: Function(call: function)) {
      UnsafeRawPointer($0).load(as: OpaqueClosure.self)
    }
  }

  /// Gives `otherwise` if the function has other types.
  @inline(__always)
  func call<Argument, Result>(_ argument: Argument, otherwise: @autoclosure () -> Result) -> Result
  {
    defer { _fixLifetime(self) }
    guard types == (ObjectIdentifier(Argument.self), ObjectIdentifier(Result.self)) else {
      return otherwise()
    }
    return OpaqueClosure.view(stored.bits, as: Function<Argument, Result>.self) {
      $0.call(argument)
    }
  }
}
