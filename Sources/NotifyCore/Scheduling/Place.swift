import Foundation

/// Where a handler runs.
package enum Place: Sendable {
  case postingThread
  case mainActor
  case actor(any Actor)
  /// On the observation's owner, which a place must not keep alive.
  case owningActor
  case dispatchQueue(DispatchQueue)
  case operationQueue(OperationQueue)
  /// Foundation's `queue:`, for which the post waits.
  case awaitedQueue(OperationQueue)

  package init(_ isolation: (any Actor)?) {
    self = isolation.map { $0 === MainActor.shared ? .mainActor : .actor($0) } ?? .postingThread
  }

  package init(owner: some Actor) { self = owner === MainActor.shared ? .mainActor : .owningActor }

  var isPostingThread: Bool {
    if case .postingThread = self { true } else { false }
  }

  /// The actor that this place stands for, if it is one.
  package func actor(owner: AnyObject?) -> (any Actor)? {
    switch self {
    case .mainActor: MainActor.shared
    case .actor(let actor): actor
    case .owningActor: owner as? any Actor
    case .postingThread, .dispatchQueue, .operationQueue, .awaitedQueue: nil
    }
  }

  /// Nil where calls never wait in line.
  func laneKey(owner: AnyObject?) -> LaneKey? {
    switch self {
    case .postingThread, .awaitedQueue: nil
    case .mainActor: .main
    case .actor(let actor): .object(ObjectIdentifier(actor))
    case .owningActor: owner.map { .object(ObjectIdentifier($0)) }
    case .operationQueue(let queue): .object(ObjectIdentifier(queue))
    // On Linux, each mention of the main queue or a global queue makes a new object.
    case .dispatchQueue(let queue) where queue.label == DispatchQueue.main.label: .main
    case .dispatchQueue(let queue) where queue.label.hasPrefix("com.apple.root."):
      .globalQueue(label: queue.label)
    case .dispatchQueue(let queue): .object(ObjectIdentifier(queue))
    }
  }

  var summary: String? {
    switch self {
    case .postingThread: nil
    case .mainActor: "on the main actor"
    case .actor(let actor): "on actor \(type(of: actor))"
    case .owningActor: "on its owner"
    case .dispatchQueue(let queue): "on queue \(queue.label)"
    case .operationQueue, .awaitedQueue: "on an operation queue"
    }
  }
}
