// Storage of which each thread has its own.
//
// Invariants: keys are made once, for globals, and never deleted. A `ThreadLocal`'s key holds nil,
// or one reference to an `Object` that only its thread can reach. A thread-local is used either
// through `withValue`, which lends it that reference, or through the setter, and never both.

import Foundation

/// An object for each thread, or none. It is released when the thread exits.
struct ThreadLocal<Object: AnyObject>: Sendable {
  private let key: ThreadKey = .init {
    Unmanaged<AnyObject>(word: UInt64(UInt(bitPattern: $0)))?.release()
  }

  var value: Object? {
    get { key.value.map { Unmanaged<Object>.fromOpaque($0).takeUnretainedValue() } }
    nonmutating set {
      let old: UnsafeMutableRawPointer? = key.value
      key.value = newValue.map { Unmanaged.passRetained($0).toOpaque() }
      old.map { Unmanaged<Object>.fromOpaque($0).release() }
    }
  }

  /// Makes `object` the thread's while `body` runs, without retaining it.
  @inline(__always)
  func withValue(_ object: Object, _ body: () -> Void) {
    let outer: UnsafeMutableRawPointer? = key.value
    key.value = Unmanaged.passUnretained(object).toOpaque()
    body()
    key.value = outer
    _fixLifetime(object)
  }

  /// The thread's object, made on first use.
  func value(orMake make: () -> Object) -> Object {
    if let value { return value }
    let made: Object = make()
    value = made
    return made
  }
}

/// A POSIX thread-specific key.
struct ThreadKey: Sendable {
  #if canImport(Darwin)
    typealias Value = UnsafeMutableRawPointer
  #else
    typealias Value = UnsafeMutableRawPointer?
  #endif
  typealias Destructor = @convention(c) (Value) -> Void

  private var key: pthread_key_t = 0

  init(destructor: Destructor) {
    let status: Int32 = pthread_key_create(&key, destructor)
    precondition(status == 0, "The process has run out of thread-specific keys.")
  }

  var value: UnsafeMutableRawPointer? {
    @inline(__always) get { pthread_getspecific(key) }
    nonmutating set { pthread_setspecific(key, newValue) }
  }
}
