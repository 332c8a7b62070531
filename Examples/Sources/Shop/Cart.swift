import PriorityTasks
import PubSub

struct PaymentDeclined: Error {}

extension NotifyTopic<User> {
  static let checkout: NotifyTopic = .init(name: "cart.checkout")
}

/// Brings its own part of signing in and of checking out.
actor Cart: PubSubParticipant {
  private var items: [String] = []

  init() {
    notifyCenter.tasks(for: .didSignIn).add("load-cart", owner: self) { (self, user) in
      self.items = await savedItems(of: user)
      print("  load-cart: \(self.items.count) saved items")
    }
    notifyCenter.tasks(for: .checkout).add("reserve", priority: .high, owner: self) { (self, _) in
      print("  reserve: \(self.items.joined(separator: ", "))")
    }
  }

  func add(_ item: String) {
    items.append(item)
    publish("cart.changed", data: items)
  }
}

private func savedItems(of user: User) async -> [String] {
  await Task.yield()
  return ["tea", "honey"]
}
