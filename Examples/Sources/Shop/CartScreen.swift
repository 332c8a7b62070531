import Foundation
import PubSub
import TypedObservers

extension NotifyTopic<Int> {
  static let teaInStock: NotifyTopic = .init(name: "stock.tea")
}

/// Listens to four things, and never has to unsubscribe.
@MainActor final class CartScreen: PubSubParticipant, ProfileObserver {
  init(settings: UserDefaults) {
    notifyCenter.addObserver(self, for: ProfileObserver.self)
    subscribe("cart.changed") { (self, event) in
      self.show("cart is \(event.data as? [String] ?? [])")
    }
    // A burst of counts is one call, with the newest.
    subscribe(.teaInStock.latest) { (self, count) in self.show("\(count) tins of tea left") }
    // Foundation posts this one.
    subscribe(.named(UserDefaults.didChangeNotification), from: settings) { (self, _) in
      self.show("settings changed")
    }
  }

  deinit { print("  screen: released") }

  func nameChanged(from old: String, to new: String) { show("\(old) is now \(new)") }

  private func show(_ text: String) {
    MainActor.preconditionIsolated()
    print("  screen: \(text)")
  }
}
