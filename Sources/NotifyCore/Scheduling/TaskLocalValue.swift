/// A task-local, with the value that it had at a post.
protocol TaskLocalValue: Sendable {
  var id: ObjectIdentifier { get }
  /// The same task-local, with the caller's value.
  var current: any TaskLocalValue { get }

  func bind(_ body: () -> Void)
  func bind(on actor: isolated (any Actor)?, _ body: () async -> Void) async
}

struct CapturedTaskLocal<Value: Sendable>: TaskLocalValue {
  private let local: TaskLocal<Value>
  private let value: Value

  init(_ local: TaskLocal<Value>) {
    self.local = local
    value = local.get()
  }

  var id: ObjectIdentifier { ObjectIdentifier(local) }

  var current: any TaskLocalValue { CapturedTaskLocal(local) }

  func bind(_ body: () -> Void) { local.withValue(value, operation: body) }

  func bind(on actor: isolated (any Actor)?, _ body: () async -> Void) async {
    await local.withValue(value, operation: body, isolation: actor)
  }
}

extension ArraySlice<any TaskLocalValue> {
  /// Runs `body` with all of these bound.
  func bind(_ body: () -> Void) {
    guard let first else { return body() }
    first.bind { dropFirst().bind(body) }
  }

  func bind(on actor: isolated (any Actor)?, _ body: () async -> Void) async {
    guard let first else { return await body() }
    await first.bind(on: actor) { await dropFirst().bind(on: actor, body) }
  }

  /// The same as `bind`, inside the user's own code. Before iOS 18 it binds nothing in a task, since
  /// that traps if the code is a task group's body.
  func bindInCallersCode(_ body: () -> Void) {
    if #available(macOS 15, iOS 18, tvOS 18, watchOS 11, visionOS 2, *) { return bind(body) }
    if isInTask { body() } else { bind(body) }
  }
}
