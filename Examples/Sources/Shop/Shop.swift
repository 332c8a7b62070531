import Foundation
import PriorityTasks

@main @MainActor struct Shop {
  private let center: NotifyCenter = .default
  private let account: Account = .init()
  private let cart: Cart = .init()

  static func main() async throws {
    let shop: Shop = .init()
    await shop.signIn()
    try await shop.browse()
    try await shop.checkOut()
    await shop.download()
  }

  private func signIn() async {
    let tasks: TaskList<User> = center.tasks(for: .didSignIn)
    tasks.add("greet", priority: .low) { user in print("  greet: welcome back, \(user.name)") }
    tasks.add("refresh-token", priority: .veryHigh) { _ in print("  refresh-token: done") }

    print("Signing in runs tasks by priority, async ones too:")
    account.signIn(as: "tea_fan")
    await center.flush()
  }

  private func browse() async throws {
    let suite: String = "swift-notify.example"
    guard let settings = UserDefaults(suiteName: suite) else { throw CocoaError(.fileReadUnknown) }
    defer { settings.removePersistentDomain(forName: suite) }
    let screen: CartScreen = .init(settings: settings)

    print("A screen hears a protocol call, an actor, a background thread and Foundation:")
    account.rename(to: "oolong_fan")
    await cart.add("scones")
    await center.flush()
    postStockFromTheWarehouse([5, 4, 3, 2])
    await center.flush()
    settings.setPersistentDomain(["currency": "EUR"], forName: suite)
    withExtendedLifetime(screen) { print("Leaving the screen ends its subscriptions:") }
  }

  private func checkOut() async throws {
    postStockFromTheWarehouse([1])
    await center.flush()
    print("  observers of stock: \(center.observerCount(for: .teaInStock))")

    let tasks: TaskList<User> = center.tasks(for: .checkout)
    tasks.add("charge", onFailure: .stop, timeout: .seconds(10)) { _ in try await charge() }
    tasks.add("ship", priority: .low) { _ in print("  ship: on its way") }

    print("Checking out awaits a task list, which stops at a failure:")
    let report: TaskReport = await tasks.run(User(name: "oolong_fan"))
    for failure in report.failures { print("  \(failure.name) failed: \(failure.error)") }
    print("  completed \(report.completed), skipped \(report.skipped)")

    print("Paying another way awaits the post itself, with its tasks and async handlers:")
    let mailer: Mailer = .init()
    tasks.add("charge") { _ in print("  charge: paid by voucher") }
    let outcome: NotifyCenter.PostReport = try await center.postAndWait(
      .checkout,
      User(name: "oolong_fan")
    )
    print(
      "  \(outcome.handledCount) ran, \(outcome.failures.count) failed, mailed \(await mailer.sent)"
    )
  }

  private func download() async {
    let screen: DownloadsScreen = .init()
    func download(_ files: [String]) {
      for percent in 1...100 {
        for file in files { center.post(.progress, DownloadStep(file: file, percent: percent)) }
      }
    }

    print("A throttled list shows each download's first step, and never loses its last:")
    download(["invoice.pdf", "recipes.pdf"])
    await center.flush()

    print("While it is off-screen, a trace tells why it hears nothing:")
    screen.didDisappear()
    let tracing: ObserverToken = center.trace(.progress)
    center.post(.progress, DownloadStep(file: "catalog.pdf", percent: 0))
    tracing.cancel()
    download(["catalog.pdf"])

    print("It catches up in one call as it comes back:")
    screen.willAppear()
  }

  private func charge() async throws { throw PaymentDeclined() }

  /// Posts from another thread while the main actor is busy, as it is while it draws.
  private func postStockFromTheWarehouse(_ counts: [Int]) {
    let warehouse: BlockOperation = .init { [center] in
      for count in counts { center.post(.teaInStock, count) }
    }
    OperationQueue().addOperations([warehouse], waitUntilFinished: true)
  }
}
