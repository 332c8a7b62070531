// Typed messages, to observers that capture a screen weakly. A type is one channel, so each scene has a center.

import Foundation
import NotifyCore

private struct TheirMessage: NotificationCenter.MainActorMessage {
  typealias Subject = Screen

  let thread: Int
}

private struct OurMessage: NotifyCenter.MainActorMessage {
  typealias Subject = Screen

  let thread: Int
}

private struct NamedMessage: NotifyCenter.MainActorMessage {
  typealias Subject = Screen

  static let name: Notification.Name = .init(freshName())

  let thread: Int

  static func makeNotification(_ message: Self) -> Notification {
    Notification(name: name, userInfo: ["thread": message.thread])
  }
}

extension Scene {
  /// The posts share one `assumeIsolated`, which takes about as long as a post.
  @inline(__always)
  @MainActor private static func make(
    _ count: Int,
    register: (Screen) -> Any,
    post: @escaping @MainActor (Int) -> Void
  ) -> Scene {
    let tally: Tally = .init(observers: count)
    let screens: [Screen] = tally.counters.map(Screen.init)
    return Scene(tally: tally, kept: screens + screens.map(register)) { count, thread in
      MainActor.assumeIsolated { for _ in 0..<count { post(thread) } }
    }
  }

  @MainActor static func foundationMessages(_ count: Int) -> Scene {
    let center: NotificationCenter = .init()
    return make(count) { screen in
      center.addObserver(for: TheirMessage.self) { [weak screen] in screen?.show($0.thread) }
    } post: {
      center.post(TheirMessage(thread: $0))
    }
  }

  /// `foundationMessages`, with the word changed, on a center that bridges as the default one does.
  @MainActor static func messages(_ count: Int) -> Scene {
    let center: NotifyCenter = .init(bridging: NotificationCenter())
    return make(count) { screen in
      center.addObserver(for: OurMessage.self) { [weak screen] in screen?.show($0.thread) }
    } post: {
      center.post(OurMessage(thread: $0))
    }
  }

  @MainActor static func namedMessages(_ count: Int) -> Scene {
    let center: NotifyCenter = .init(bridging: NotificationCenter())
    return make(count) { screen in
      center.addObserver(for: NamedMessage.self) { [weak screen] in screen?.show($0.thread) }
    } post: {
      center.post(NamedMessage(thread: $0))
    }
  }
}
