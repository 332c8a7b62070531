/// Which turn-takers wait for which through `postAndWait`, in all centers, so that no wait closes a circle.
///
/// Only a post that an async handler or a background task awaits takes the lock.
final class WaitGraph: Sendable {
  static let shared: WaitGraph = .init()

  /// One piece of work that a turn-taker's running call is waiting for.
  private struct Edge {
    let receipt: Receipt
    let awaited: ObjectIdentifier
  }

  private let edges: Locked<[ObjectIdentifier: [Edge]]> = .init([:])

  /// Returns false, and adds nothing, if `awaited` can't go on until `waiter` does.
  func add(
    _ waiter: ObjectIdentifier,
    waitingFor awaited: ObjectIdentifier,
    _ receipt: Receipt
  ) -> Bool {
    edges.withLock { edges in
      var (next, seen): ([ObjectIdentifier], Set<ObjectIdentifier>) = ([awaited], [])
      while let reached = next.popLast() {
        if reached == waiter { return false }
        if seen.insert(reached).inserted {
          next += edges[reached]?.filter(\.receipt.holdsUpWaiter).map(\.awaited) ?? []
        }
      }
      edges[waiter, default: []].append(Edge(receipt: receipt, awaited: awaited))
      return true
    }
  }

  /// Notes that one call has finished, or with a nil `awaited` that the wait is over.
  func remove(_ waiter: ObjectIdentifier, waitingFor awaited: ObjectIdentifier?, _ receipt: Receipt)
  {
    edges.withLock { edges in
      if let awaited {
        let index: Int? = edges[waiter]?.firstIndex {
          $0.receipt === receipt && $0.awaited == awaited
        }
        if let index { edges[waiter]?.remove(at: index) }
      } else {
        edges[waiter]?.removeAll { $0.receipt === receipt }
      }
      if edges[waiter]?.isEmpty == true { edges.removeAndShrink(waiter) }
    }
  }
}
