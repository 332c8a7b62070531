import Foundation
import NotifyCore
import ProcessProbe

/// Many observers of one name: what adding and cancelling them costs, in time and in heap.
struct Registrations<Token> {
  let count: Int
  private let tally: Tally = .init(observers: 1)
  private let add: (_ index: Int, Tally.Counter) -> Token
  private let cancel: (Token) -> Void
  private let post: () -> Void

  /// Seconds for adding and cancelling one.
  var addThenCancel: Contestant {
    { repetitions in
      (0..<repetitions).reduce(0) { total, _ in total + cycle().seconds }
        / Double(repetitions * count)
    }
  }

  var heapBytesEach: Double { Double(cycle().bytes) / Double(count) }

  private func cycle() -> (seconds: Double, bytes: Int) {
    var tokens: [Token] = []
    tokens.reserveCapacity(count)
    let counter: Tally.Counter = tally.counter(0)
    let heapBefore: Int = heap_bytes_in_use()
    var time: Double = seconds { for index in 0..<count { tokens.append(add(index, counter)) } }
    let bytes: Int = heap_bytes_in_use() - heapBefore
    post()
    time += seconds {
      for token in tokens { cancel(token) }
      tokens.removeAll(keepingCapacity: true)
    }
    post()
    tally.verifyAndReset(posts: count)
    return (time, bytes)
  }
}

private final class Owner: Sendable {}

extension Registrations<ObserverToken> {
  static func typed(_ count: Int, priorities: Int = 1) -> Registrations {
    let center: NotifyCenter = .init()
    return Registrations(
      count: count,
      add: { index, counter in
        center.observe(.didHappen, priority: .init(rawValue: index % priorities)) {
          counter.add(thread: $0)
        }
      },
      cancel: { $0.cancel() },
      post: { center.post(.didHappen, 0) }
    )
  }

  static func owned(_ count: Int) -> Registrations {
    let center: NotifyCenter = .init()
    let owners: [Owner] = (0..<count).map { _ in Owner() }
    return Registrations(
      count: count,
      add: { index, counter in
        center.observe(.didHappen, owner: owners[index]) { counter.add(thread: $1) }
      },
      cancel: { $0.cancel() },
      post: { center.post(.didHappen, 0) }
    )
  }
}

extension Registrations<any NSObjectProtocol> {
  static func foundation(_ count: Int) -> Registrations {
    let center: NotificationCenter = .init()
    return Registrations(
      count: count,
      add: {
        center.addObserver(forName: notificationName, object: nil, queue: nil, using: $1.block)
      },
      cancel: center.removeObserver,
      post: { center.post(name: notificationName, object: nil, userInfo: ["thread": 0]) }
    )
  }
}
