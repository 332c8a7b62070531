import TestSupport
import Testing
import TypedObservers

private protocol PlayerDelegate: AnyObject {
  func didPause()
}

private final class Screen: PlayerDelegate {
  var pauses = 0
  func didPause() { pauses += 1 }
}

@Suite(.timeLimit(.minutes(2)), .watchdog) struct ObserverListTests {
  @Test func listTakesAProtocolThatIsNotSendable() {
    let (list, other) = (ObserverList<any PlayerDelegate>(), ObserverList<any PlayerDelegate>())
    let screen = Screen()
    list.add(screen)
    list.add(screen)
    list.add(Screen())
    #expect(list.count == 1)
    #expect(other.isEmpty)
    list.notify { $0.didPause() }
    list.remove(screen)
    list.notify { $0.didPause() }
    #expect(screen.pauses == 1)
    #expect(list.isEmpty)
  }

  @Test func listOfASendableProtocolCrossesThreads() async {
    let (list, log) = (ObserverList<any UserObserver>(), Log<String>())
    let listeners = [Listener("a", log), Listener("b", log)]
    list.add(listeners[0])
    list.add(listeners[1], priority: .high)
    await onThread { list.notify { $0.nameChanged(to: "1") } }
    await list.notify { observer in await onThread { observer.nameChanged(to: "2") } }
    #expect(log.values == ["b1", "a1", "b2", "a2"])
    withExtendedLifetime(listeners) {}
  }

  @Test func listReportsAValueToTheDefaultCenter() {
    protocol OnlyInThisTest {}
    enum Value: OnlyInThisTest { case one }
    let (list, diagnostics) = (
      ObserverList<any OnlyInThisTest>(), NotifyCenter.default.collectDiagnostics()
    )
    list.add(Value.one)
    #expect(list.isEmpty)
    #expect(
      diagnostics.values.filter { $0.topicName == "OnlyInThisTest" }.map(\.kind) == [
        .invalidArgument
      ]
    )
  }

  @MainActor @Test func isolatedConformanceIsCalledAndCountedFromAnyThread() {
    @MainActor final class Player: @MainActor PlayerDelegate {
      var pauses = 0
      func didPause() { pauses += 1 }
    }
    nonisolated(unsafe) let list = ObserverList<any PlayerDelegate>()
    let (player, counts) = (Player(), Log<Int>())
    list.add(player)
    blockingOnThread { counts.add(list.count) }
    list.notify { $0.didPause() }
    #expect(counts.values == [1])
    #expect(player.pauses == 1)
  }

  @MainActor @Test func diagnosticGivesTheLineThatAddsTheObserver() {
    let center = NotifyCenter()
    let (diagnostics, list) = (center.collectDiagnostics(), center.observerList(for: Int.self))
    list.add(7)
    let place = "\(#fileID):\(#line - 1)"
    #expect(diagnostics.values.map { $0.description.contains(place) } == [true])
  }
}
