// What apps do: weak owners on the default center, most of them on the main actor.

import Foundation
import PubSub
import Synchronization

private let nameCount: Atomic<Int> = .init(0)

/// The default centers are shared, so each scene has a name of its own.
func freshName() -> String { "benchmark.event.\(nameCount.add(1, ordering: .relaxed).newValue)" }

@MainActor final class Screen: PubSubParticipant {
  let counter: Tally.Counter

  init(_ counter: Tally.Counter) { self.counter = counter }

  func show(_ thread: Int) { counter.add(thread: thread) }
}

/// Removes Foundation's block observers when its scene ends.
final class FoundationTokens {
  var tokens: [any NSObjectProtocol] = []

  deinit { for token in tokens { NotificationCenter.default.removeObserver(token) } }
}

extension Scene {
  /// `register` adds one owner, and `post` makes one post.
  @inline(__always)
  private static func make<Owner>(
    _ count: Int,
    owner: (Tally.Counter) -> Owner,
    register: (Owner) -> Any,
    post: @escaping @Sendable (Int) -> Void
  ) -> Scene {
    let tally: Tally = .init(observers: count)
    let owners: [Owner] = tally.counters.map(owner)
    return Scene(tally: tally, kept: owners + owners.map(register)) { count, thread in
      for _ in 0..<count { post(thread) }
    }
  }

  private static func listener(_ counter: Tally.Counter) -> Listener { Listener(.default, counter) }

  @MainActor static func screens(_ count: Int) -> Scene {
    let topic: NotifyTopic<Int> = .init(name: freshName())
    return make(count, owner: Screen.init) {
      NotifyCenter.default.observe(topic, owner: $0) { $0.show($1) }
    } post: {
      NotifyCenter.default.post(topic, $0)
    }
  }

  /// The name is a string at each publication, as a literal would be.
  @MainActor static func subscribedScreens(_ count: Int) -> Scene {
    let (name, publisher): (String, Listener) = (
      freshName(), listener(Tally(observers: 1).counter(0))
    )
    return make(count, owner: Screen.init) {
      $0.subscribe(.named(name)) { me, event in
        if let thread = event.data as? Int { me.show(thread) }
      }
    } post: {
      publisher.publish(.named(name), data: $0)
    }
  }

  static func subscribedListeners(_ count: Int) -> Scene {
    let (name, publisher): (String, Listener) = (
      freshName(), listener(Tally(observers: 1).counter(0))
    )
    return make(count, owner: listener) {
      $0.subscribe(.named(name)) { me, event in
        if let thread = event.data as? Int { me.didHappen(on: thread) }
      }
    } post: {
      publisher.publish(.named(name), data: $0)
    }
  }

  static func listeners(
    _ count: Int,
    sticky: Bool = false,
    from sender: Listener? = nil,
    options: (NotifyTopic<Int>) -> NotifyTopic<Int> = { $0 }
  ) -> Scene {
    let topic: NotifyTopic<Int> = .init(name: freshName(), sticky: sticky)
    return make(count, owner: listener) {
      NotifyCenter.default.observe(options(topic), from: sender, owner: $0) { $0.didHappen(on: $1) }
    } post: {
      NotifyCenter.default.post(topic, $0, from: sender)
    }
  }

  static func listenersOfASender(_ count: Int) -> Scene {
    listeners(count, from: listener(Tally(observers: 1).counter(0)))
  }

  /// On a center of its own, so that the wildcard hears no other scene.
  static func listenersBesideAWildcard(_ count: Int) -> Scene {
    let center: NotifyCenter = .init()
    var scene: Scene = make(count, owner: listener) {
      center.observe(.didHappen, owner: $0) { $0.didHappen(on: $1) }
    } post: {
      center.post(.didHappen, $0)
    }
    scene.kept.append(center.observe(.all) { precondition($0.name == topicName) })
    return scene
  }

  static func ownerlessOnDefault(_ count: Int) -> Scene {
    let topic: NotifyTopic<Int> = .init(name: freshName())
    return make(
      count,
      owner: { $0 },
      register: { counter in NotifyCenter.default.observe(topic) { counter.add(thread: $0) } },
      post: { NotifyCenter.default.post(topic, $0) }
    )
  }

  /// Foundation-style observers of ours, which hear a post made here or in Foundation.
  static func foundationStyle(_ count: Int, postsHere: Bool) -> Scene {
    let name: Notification.Name = .init(freshName())
    return make(count, owner: listener) {
      NotifyCenter.default.addObserver($0, name: name, object: nil) { me, note in
        if let thread = note.userInfo?["thread"] as? Int { me.didHappen(on: thread) }
      }
    } post: {
      if postsHere {
        NotifyCenter.default.post(name: name, object: nil, userInfo: ["thread": $0])
      } else {
        NotificationCenter.default.post(name: name, object: nil, userInfo: ["thread": $0])
      }
    }
  }

  /// `foundationListeners`, with the word changed.
  static func movedBlocks(_ count: Int) -> Scene {
    let (name, tokens): (Notification.Name, FoundationTokens) = (.init(freshName()), .init())
    return make(count, owner: listener) { owner in
      tokens.tokens.append(
        NotifyCenter.default.addObserver(forName: name, object: nil, queue: nil) { [weak owner] in
          if let owner, let thread = $0.userInfo?["thread"] as? Int { owner.didHappen(on: thread) }
        }
      )
      return tokens
    } post: {
      NotifyCenter.default.post(name: name, object: nil, userInfo: ["thread": $0])
    }
  }

  static func foundationListeners(_ count: Int) -> Scene {
    foundationScene(count, owner: listener, queue: nil) { $0.didHappen(on: $1) }
  }

  @MainActor static func foundationScreens(_ count: Int) -> Scene {
    foundationScene(count, owner: Screen.init, queue: .main) { screen, thread in
      MainActor.assumeIsolated { screen.show(thread) }
    }
  }

  @inline(__always)
  private static func foundationScene<Owner: AnyObject & Sendable>(
    _ count: Int,
    owner: (Tally.Counter) -> Owner,
    queue: OperationQueue?,
    call: @escaping @Sendable (Owner, Int) -> Void
  ) -> Scene {
    let (name, tokens): (Notification.Name, FoundationTokens) = (.init(freshName()), .init())
    return make(count, owner: owner) { owner in
      tokens.tokens.append(
        NotificationCenter.default.addObserver(forName: name, object: nil, queue: queue) {
          [weak owner] in
          if let owner, let thread = $0.userInfo?["thread"] as? Int { call(owner, thread) }
        }
      )
      return tokens
    } post: {
      NotificationCenter.default.post(name: name, object: nil, userInfo: ["thread": $0])
    }
  }
}
