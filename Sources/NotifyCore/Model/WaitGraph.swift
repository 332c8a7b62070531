/// Which lanes wait for which through `postAndWait`, in all centers, so that no wait closes a circle.
///
/// Only a post that an async handler or a background task awaits takes the lock.
final class WaitGraph: Sendable {
  static let shared: WaitGraph = .init()

  /// One call that a lane's running call is waiting for.
  private struct Edge {
    let receipt: Receipt
    let lane: ObjectIdentifier
  }

  private let edges: Locked<[ObjectIdentifier: [Edge]]> = .init([:])

  /// Returns false, and adds nothing, if `lane` can't go on until `waiter` does.
  func add(
    _ waiter: ObjectIdentifier,
    waitingFor lane: ObjectIdentifier,
    _ receipt: Receipt
  ) -> Bool {
    edges.withLock { edges in
      var (next, seen): ([ObjectIdentifier], Set<ObjectIdentifier>) = ([lane], [])
      while let reached = next.popLast() {
        if reached == waiter { return false }
        if seen.insert(reached).inserted {
          next += edges[reached]?.filter(\.receipt.holdsUpWaiter).map(\.lane) ?? []
        }
      }
      edges[waiter, default: []].append(Edge(receipt: receipt, lane: lane))
      return true
    }
  }

  /// Notes that one call has finished, or with a nil `lane` that the wait is over.
  func remove(_ waiter: ObjectIdentifier, waitingFor lane: ObjectIdentifier?, _ receipt: Receipt) {
    edges.withLock { edges in
      if let lane {
        guard
          let index = edges[waiter]?.firstIndex(where: { $0.receipt === receipt && $0.lane == lane }
          )
        else {
          return
        }
        edges[waiter]?.remove(at: index)
      } else {
        edges[waiter]?.removeAll { $0.receipt === receipt }
      }
      if edges[waiter]?.isEmpty == true { edges.removeAndShrink(waiter) }
    }
  }
}
