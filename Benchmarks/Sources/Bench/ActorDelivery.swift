import Foundation
import NotifyCore

/// Counts numbers, and signals when it has them all.
private actor Receiver {
  private let expected: Int
  private let done: DispatchSemaphore
  private var received: Int = 0

  init(expecting expected: Int, done: DispatchSemaphore) {
    self.expected = expected
    self.done = done
  }

  func receive(_ number: Int, mustBeInOrder: Bool) {
    precondition(!mustBeInOrder || number == received, "Post \(number) came out of order.")
    received += 1
    if received == expected { done.signal() }
  }
}

/// The time from the first post until an actor has handled the last, for each post.
enum ActorDelivery {
  static func throughCenter(_ count: Int) -> Contestant {
    contestant(count) { receiver in
      let center: NotifyCenter = .init()
      center.observe(.didHappen, owner: receiver) { $0.receive($1, mustBeInOrder: true) }
      for number in 0..<count { center.post(.didHappen, number) }
    }
  }

  /// Tasks keep no order, so none is asked of them.
  static func throughTasks(_ count: Int) -> Contestant {
    contestant(count) { receiver in
      for number in 0..<count { Task { await receiver.receive(number, mustBeInOrder: false) } }
    }
  }

  private static func contestant(_ count: Int, send: @escaping (Receiver) -> Void) -> Contestant {
    { repetitions in
      seconds {
        for _ in 0..<repetitions {
          let done: DispatchSemaphore = .init(value: 0)
          let receiver: Receiver = .init(expecting: count, done: done)
          send(receiver)
          done.wait()
          withExtendedLifetime(receiver) {}
        }
      } / Double(repetitions * count)
    }
  }
}
