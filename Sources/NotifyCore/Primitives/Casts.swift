// Conversions that the compiler can't check, or would check slowly. Each says why it holds.

import Dispatch

/// For a value whose `Sendable` was erased on the way, or that is documented as unchecked.
@inline(__always)
func assumingSendable(_ value: Any) -> any Sendable {
  // `Sendable` has no witness table, so the two types are laid out alike.
  unsafeBitCast(value as Any, to: (any Sendable).self)
}

/// For a function whose holder calls it on the main actor alone.
func assumingMainActor<Argument, Result>(
  _ function: @escaping @MainActor (Argument) -> Result
) -> @Sendable (Argument) -> Result {
  // Isolation doesn't change how a synchronous function is called.
  unsafeBitCast(function, to: (@Sendable (Argument) -> Result).self)
}

/// For a key path whose holder reads it on the main actor alone.
func assumingMainActor<Root, Value>(_ path: KeyPath<Root, Value>) -> @MainActor (Root) -> Value {
  nonisolated(unsafe) let path: KeyPath<Root, Value> = path
  return { $0[keyPath: path] }
}

/// `value as? Target`, for exactly that type, without a call into the runtime.
@inline(__always)
func exactly<Value, Target>(_ value: Value, as _: Target.Type) -> Target? {
  Value.self == Target.self ? .some(unsafeBitCast(value, to: Target.self)) : .none
}

/// `value`, where the caller has seen that the two generic types are one. Unlike `exactly`, it needs
/// no metadata for an optional.
@inline(__always)
func asSameType<Value, Target>(_ value: Value) -> Target {
  precondition(Value.self == Target.self, "The two types differ.")
  return unsafeBitCast(value, to: Target.self)
}

/// The same, without a copy.
@inline(__always)
func withSameType<Value, Target>(_ value: Value, _ body: (Target) -> Void) {
  precondition(Value.self == Target.self, "The two types differ.")
  view(value, body)
}

/// Passes on `value` in place, as a type that the caller knows it to start with.
@inline(__always)
func view<Value, Target>(_ value: Value, _ body: (Target) -> Void) {
  withUnsafePointer(to: value) {
    withPointee(of: UnsafeRawPointer($0).assumingMemoryBound(to: Target.self), body)
  }
}

/// `passRetained`, for a reference that the caller gives up. That one would retain it and release it.
@inline(__always)
func passOwnership<Object: AnyObject>(of object: consuming Object?) -> Unmanaged<Object>? {
  guard object != nil else { return nil }
  // Not generic from here on, which a debug build would pay for.
  var erased: AnyObject? = consume object
  var address: UnsafeRawPointer?
  // The two types are laid out alike.
  withUnsafeMutablePointer(to: &erased) {
    $0.withMemoryRebound(to: UnsafeRawPointer?.self, capacity: 1) { swap(&$0.pointee, &address) }
  }
  return .fromOpaque(address.unsafelyUnwrapped)
}

/// Zero for nil. Comparing two of these takes one step, where two optional types take several.
@inline(__always)
func address(of type: (any Any.Type)?) -> UInt { unsafeBitCast(type, to: UInt.self) }

/// Whether values of this type hold no references.
@inline(__always)
func isPlainData<Value>(_ type: Value.Type) -> Bool { _isPOD(type) }

/// `value`, if it is a class instance. On Linux, `as AnyObject` would first search for a bridged type.
func classInstance(_ value: Any) -> AnyObject? {
  func instance<Value>(_ value: Value) -> AnyObject? {
    // A value of a class type is one reference.
    if Value.self is AnyClass { return unsafeBitCast(value, to: AnyObject.self) }
    return type(of: value as Any) is AnyClass ? value as AnyObject : nil
  }
  return _openExistential(value, do: instance)
}

/// What `body` makes of the object in a constant of `keeper`'s, if there is one. It isn't retained.
@discardableResult
@inline(__always)
func ifSome<Object: AnyObject, Result>(
  _ object: Object?,
  keptBy keeper: some AnyObject,
  _ body: (Object) throws -> Result
) rethrows -> Result? {
  defer { _fixLifetime(keeper) }
  // Cast first, since unwrapping a strong reference retains it. The two types are laid out alike.
  return try unsafeBitCast(object, to: Unmanaged<Object>?.self)?._withUnsafeGuaranteedRef(body)
}

/// The same, if the object is of exactly this class.
@inline(__always)
func ifSome<Object: AnyObject, Result>(
  _ object: AnyObject?,
  as _: Object.Type,
  keptBy keeper: some AnyObject,
  _ body: (Object) -> Result
) -> Result? {
  defer { _fixLifetime(keeper) }
  guard let reference = unsafeBitCast(object, to: Unmanaged<AnyObject>?.self),
    reference._withUnsafeGuaranteedRef({ type(of: $0) == Object.self })
  else { return nil }
  return Unmanaged<Object>.fromOpaque(reference.toOpaque())._withUnsafeGuaranteedRef(body)
}

/// Passes on the value at `pointer` in place. Plain `pointee` would copy it, and so retain.
@inline(__always)
func withPointee<Value: ~Copyable, Result>(
  of pointer: UnsafePointer<Value>,
  _ body: (borrowing Value) throws -> Result
) rethrows -> Result {
  try body(pointer.pointee)
}

extension Array where Element: AnyObject {
  /// `forEach`, without retaining the elements, which the array keeps alive.
  @inline(__always)
  func visitEach(_ body: (Element) -> Void) {
    withUnsafeBufferPointer { elements in
      elements.withMemoryRebound(to: Unmanaged<Element>.self) { references in
        for reference in references { reference._withUnsafeGuaranteedRef(body) }
      }
    }
  }
}

#if !canImport(Darwin)
  extension DispatchQueue {
    /// The address of the C queue that this object wraps. It is only compared.
    var handleAddress: Int? {
      Mirror(reflecting: self).children.lazy.compactMap { $0.value as? OpaquePointer }.first
        .map { Int(bitPattern: $0) }
    }
  }
#endif
