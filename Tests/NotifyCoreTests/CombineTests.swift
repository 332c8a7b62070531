#if canImport(Combine)
  import Combine
  import Foundation
  import NotifyCore
  import TestSupport
  import Testing

  @Suite(.timeLimit(.minutes(2)), .watchdog) struct CombineTests {
    final class Manual: Subscriber {
      var subscription: (any Subscription)?
      var values: [Int] = []

      func receive(subscription: any Subscription) { self.subscription = subscription }
      func receive(completion: Subscribers.Completion<Never>) { values.append(-1) }
      func receive(_ input: Int) -> Subscribers.Demand {
        values.append(input)
        return input == 0 ? .max(1) : .none
      }
    }

    let center = NotifyCenter()

    @Test func namePublisherFiltersByObjectUntilItIsCancelled() {
      let sender = NSObject()
      var ids: [Int] = []
      let subscription = center.publisher(for: .number, object: sender)
        .compactMap { $0.userInfo?["id"] as? Int }
        .sink { ids.append($0) }
      center.post(name: .number, object: sender, userInfo: ["id": 1])
      center.post(name: .number, object: nil, userInfo: ["id": 2])
      subscription.cancel()
      center.post(name: .number, object: sender, userInfo: ["id": 3])
      #expect(ids == [1])
      #expect(center.observerCount(for: .number) == 0)
    }

    @Test func topicPublisherFollowsDemandAndReplaysAtTheFirst() {
      let subscriber = Manual()
      center.post(.state, 0)
      center.publisher(for: .state).subscribe(subscriber)
      #expect(subscriber.values.isEmpty)
      subscriber.subscription?.request(.max(1))
      for value in 1...2 { center.post(.state, value) }
      subscriber.subscription?.request(.unlimited)
      center.post(.state, 3)
      subscriber.subscription?.cancel()
      #expect(subscriber.values == [0, 1, 3])
    }

    @Test func operatorThatFinishesDuringTheReplayUnregisters() {
      var values: [Int] = []
      center.post(.state, 7)
      let subscription = center.publisher(for: .state).first().sink { values.append($0) }
      #expect(values == [7])
      #expect(center.observerCount(for: .state) == 0)
      subscription.cancel()
    }

    @Test func publishersOfTheSamePostsAreEqual() {
      #expect(center.publisher(for: .state) == center.publisher(for: .state))
      #expect(center.publisher(for: .state) != NotifyCenter().publisher(for: .state))
    }
  }
#endif
