import Foundation

extension NotifyCenter {
  /// Where a handler given with `on:` runs.
  ///
  /// A post never waits for a queue. A center's calls for one queue run one at a time and in
  /// order, even if the queue is concurrent. On a serial queue, each keeps its place among the
  /// poster's own blocks.
  public struct Destination: Sendable {
    /// Also the destinations that come from a handler's isolation.
    enum Kind {
      case postingThread
      case mainActor
      /// A closure that is isolated to it keeps it alive.
      case actor(WeakActor)
      /// On the observer's owner, which a destination must not keep alive.
      case owningActor
      case dispatchQueue(DispatchQueue)
      case operationQueue(OperationQueue)
      /// Boxed, because that type's layout is not fixed on Apple's platforms.
      indirect case background(DispatchQoS.QoSClass)
      /// Foundation's `queue:`, for which the post waits.
      case awaitedQueue(OperationQueue)
    }

    let kind: Kind

    init(_ kind: Kind) { self.kind = kind }

    /// On the thread that posts, before `post` returns.
    public static var postingThread: Destination { Destination(.postingThread) }

    /// On the global pool, in an order of the observer's own, so that it waits for no other observer.
    public static var background: Destination { background(qos: .default) }

    /// The same as ``background``, with a quality of service.
    public static func background(qos: DispatchQoS.QoSClass) -> Destination {
      Destination(.background(qos))
    }

    /// On a dispatch queue, which is held strongly.
    public static func queue(_ queue: DispatchQueue) -> Destination {
      Destination(.dispatchQueue(queue))
    }

    /// On an operation queue, which is held strongly.
    public static func operationQueue(_ queue: OperationQueue) -> Destination {
      Destination(.operationQueue(queue))
    }
  }
}

typealias Destination = NotifyCenter.Destination

extension Destination {
  @inline(__always)
  init(isolation: (any Actor)?) {
    self.init(
      isolation.map { type(of: $0) == MainActor.self ? .mainActor : .actor(WeakActor($0)) }
        ?? .postingThread
    )
  }

  init(owner: some Actor) { self.init(owner === MainActor.shared ? .mainActor : .owningActor) }

  var isPostingThread: Bool {
    if case .postingThread = kind { true } else { false }
  }

  var isMainActor: Bool {
    if case .mainActor = kind { true } else { false }
  }

  var isBackground: Bool {
    if case .background = kind { true } else { false }
  }

  var isAwaitedQueue: Bool {
    if case .awaitedQueue = kind { true } else { false }
  }

  var summary: String? {
    switch kind {
    case .postingThread: nil
    case .mainActor: "on the main actor"
    case .actor(let reference): reference.actor.map { "on actor \(type(of: $0))" }
    case .owningActor: "on its owner"
    case .background: "in the background"
    case .dispatchQueue(let queue): "on queue \(queue.label)"
    case .operationQueue, .awaitedQueue: "on an operation queue"
    }
  }
}
