import Observation
import PubSub

// `@Observable` shows that the package's own names get in nobody's way.
@MainActor @Observable final class CartModel: PubSubParticipant {
  var items: [String] = []

  func start() {
    subscribe("cart.changed") { me, event in me.items = event.data as? [String] ?? [] }
  }
}

actor Cart: PubSubParticipant {
  func fill() { publish("cart.changed", data: ["tea"]) }
}

@MainActor func run() async {
  let model = CartModel()
  model.start()
  await Cart().fill()
  await NotifyCenter.default.flush()
  precondition(model.items == ["tea"])
}

await run()
print("PubSub works")
