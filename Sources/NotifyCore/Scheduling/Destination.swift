import Foundation

extension NotifyCenter {
  /// Where a handler given with `on:` runs.
  ///
  /// A post never waits for a queue. A center's calls for one queue run one at a time and in
  /// order, even if the queue is concurrent.
  public struct Destination: Sendable {
    let place: Place

    /// On the thread that posts, before `post` returns.
    public static var postingThread: Destination { Destination(place: .postingThread) }

    /// On a dispatch queue, which is held strongly.
    public static func queue(_ queue: DispatchQueue) -> Destination {
      Destination(place: .dispatchQueue(queue))
    }

    /// On an operation queue, which is held strongly.
    public static func operationQueue(_ queue: OperationQueue) -> Destination {
      Destination(place: .operationQueue(queue))
    }
  }
}
