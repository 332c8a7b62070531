/// What a waiting call knows of the post that caused it.
struct CallContext: Sendable {
  /// Posts of which each was made by a waiting call of the one before.
  final class Chain: Sendable {
    let isReported: AtomicFlag = .init(false)
  }

  let scheduler: ObjectIdentifier
  /// The call has entered this count, and its receipt's.
  var work: WorkCount?
  var receipt: Receipt?
  /// Nil for the center's own housekeeping.
  var key: TopicKey?
  var lane: ObjectIdentifier?
  var priority: Urgency = .medium
  var taskLocals: [any TaskLocalValue] = []
  var chainLength: Int = 0
  var chain: Chain?
}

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
}
