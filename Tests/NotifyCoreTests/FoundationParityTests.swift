import Foundation
import TestSupport
import Testing

@testable import NotifyCore

private protocol AppsOwnCenter {
  func addObserver(
    forName name: Notification.Name?,
    object: Any?,
    queue: OperationQueue?,
    using block: @escaping @Sendable (Notification) -> Void
  ) -> any NSObjectProtocol
  func post(name: Notification.Name, object: Any?)
}

extension NotifyCenter: AppsOwnCenter {}

/// What apps do with `NotificationCenter` beyond its plainest calls.
@Suite(.timeLimit(.minutes(2)), .watchdog) struct FoundationParityTests {
  /// Not `Sendable`, as a selector's observer need not be.
  final class Legacy: NSObject {
    var heard: [Int?] = []
  }

  static let record = ObserverMethod(
    name: "record:",
    isImplemented: { $0 is Legacy },
    call: { ($0 as? Legacy)?.heard.append($1.userInfo?[NotifyEvent.dataKey] as? Int) }
  )

  let foundation = NotificationCenter()
  let center: NotifyCenter
  let log = Log<String>()

  init() { center = NotifyCenter(bridging: foundation) }

  /// Adds `record` as the selector method does, with a block in place of Foundation's selector.
  func addMethod(
    of observer: Any,
    to center: NotifyCenter,
    name: Notification.Name = .number,
    object: Any? = nil
  ) {
    center.addMethodObserver(
      observer,
      Self.record,
      name: name,
      object: object,
      at: SourceLocation("App.swift", 12)
    ) { foundation, observer, object in
      log.add("added to Foundation")
      nonisolated(unsafe) weak let observer = observer
      _ = foundation.addObserver(forName: name, object: object, queue: nil) { notification in
        observer.map { Self.record.call($0, notification) }
      }
    }
  }

  @MainActor @Test(arguments: [false, true])
  func methodObserverIsCalledOnThePostingThreadAndHeldWeakly(isBridging: Bool) {
    let center = isBridging ? center : NotifyCenter()
    var observer: Legacy? = Legacy()
    addMethod(of: observer as Any, to: center)
    blockingOnThread { center.post(.number, 1) }
    #expect(observer?.heard == [1])
    center.removeObserver(observer as Any, name: .number, object: nil)
    center.post(.number, 2)
    #expect(observer?.heard == [1])
    let other = Legacy()
    addMethod(of: other, to: center, name: .other)
    addMethod(of: Legacy(), to: center, name: .other)
    observer = nil
    #expect(center.observerCount(for: .other) == 1)
    withExtendedLifetime(other) {}
  }

  @Test func methodIsAddedToFoundationAndHearsEachKindOfPostOnce() {
    let (observer, relayed) = (Legacy(), center.collect("number"))
    addMethod(of: observer, to: center)
    center.post(.number, 1)
    center.post(name: .number, object: nil, userInfo: [NotifyEvent.dataKey: 2])
    foundation.post(name: .number, object: nil, userInfo: [NotifyEvent.dataKey: 3])
    withExtendedLifetime(center.forward(.number)) { center.post(.number, 4) }
    #expect(log.values == ["added to Foundation"])
    #expect(observer.heard == [1, 2, 3, 4])
    #expect(relayed.values.count == 4)
  }

  @Test func methodWithAValueAsObjectMatchesByEquality() {
    let observer = Legacy()
    addMethod(of: observer, to: center, object: "cart")
    for (index, object) in ["cart", "shop", NSString(string: "cart") as Any].enumerated() {
      foundation.post(name: .number, object: object, userInfo: [NotifyEvent.dataKey: index])
    }
    #expect(observer.heard == [0, 2])
  }

  @Test func missingMethodIsRefusedWhenItIsAdded() {
    let diagnostics = center.collectDiagnostics()
    for observer: Any in [diagnostics, 7] { addMethod(of: observer, to: center) }
    #expect(center.observerCount(for: .number) == 0)
    #expect(log.values.isEmpty)
    #expect(diagnostics.values.map(\.kind) == [.invalidArgument, .invalidArgument])
    #expect(diagnostics.values.allSatisfy { $0.description.contains("App.swift:12") })
  }

  @Test func methodSubscriptionRunsAtTheSubscriptionDestinationAndMayBeOnce() async {
    let (observer, queue) = (Legacy(), DispatchQueue(label: "test"))
    center.subscriptionDestination = .queue(queue)
    let options = ObserverOptions(.subscription, nil, .normal, once: true, #fileID, #line)
    _ = center.add(Self.record, of: observer, on: nil, addedBy: nil, to: .number, options)
    queue.suspend()
    for value in 1...2 { center.post(.number, value) }
    #expect(observer.heard.isEmpty)
    queue.resume()
    await center.flush()
    #expect(observer.heard == [1])
  }

  @Test func classIsAnObjectLikeAnyOther() {
    center.addObserver(forName: .number, object: Legacy.self, queue: nil) {
      log.add("\($0.object as? Legacy.Type == Legacy.self)")
    }
    let removed = center.addObserver(forName: .number, object: Probe.self, queue: nil) { _ in
      log.add("removed")
    }
    center.removeObserver(removed, name: nil, object: Probe.self)
    for object: Any in [Legacy.self, Probe.self, Legacy()] {
      center.post(name: .number, object: object)
    }
    foundation.post(name: .number, object: Legacy.self)
    #expect(log.values == ["true", "true"])
  }

  @Test func rangeDoesNotEcho() {
    let (heard, range) = (center.collect("number"), NSRange(location: 1, length: 2))
    center.post(name: .number, object: range, userInfo: ["range": range])
    #expect(heard.values.count == 1)
  }

  @Test func objectInItsDeinitIsRefusedAsOwnerAndSender() {
    let diagnostics = center.collectDiagnostics()
    _ = Probe { [center, log] in
      let tokens = [
        center.observe(.number, owner: $0) { _, _ in }, center.observe(.number, from: $0) { _ in },
      ]
      log.add("\(tokens.map(\.isActive))")
    }
    #expect(log.values == ["[false, false]"])
    #expect(diagnostics.values.map(\.kind) == [.invalidArgument, .invalidArgument])
  }

  @Test func foundationsTokenIsPassedToTheBridgedCenter() {
    let token = foundation.addObserver(forName: .number, object: nil, queue: nil) { _ in
      log.add("heard")
    }
    center.removeObserver(token, name: .other, object: nil)
    foundation.post(name: .number, object: nil)
    center.removeObserver(token)
    foundation.post(name: .number, object: nil)
    #expect(log.values == ["heard"])
  }

  @Test func foundationsTokenIsReportedWithNoBridge() {
    let center = NotifyCenter()
    let diagnostics = center.collectDiagnostics()
    center.removeObserver(
      foundation.addObserver(forName: .number, object: nil, queue: nil) { _ in }
    )
    center.removeObserver(NSObject())
    #expect(diagnostics.values.map(\.kind) == [.invalidArgument])
  }

  @Test func notificationsStartAtTheCallAndEndWithTheCenter() async {
    let (center, sender) = (Holder(NotifyCenter()), Probe())
    let notifications = center.object.notifications(named: .number, object: sender)
    for id in 1...20 {
      center.object.post(name: .number, object: id == 2 ? nil : sender, userInfo: ["id": id])
    }
    center.drop()
    var ids: [Int?] = []
    for await notification in notifications { ids.append(notification.userInfo?["id"] as? Int) }
    #expect(ids == [1] + Array(3...20))
  }

  @Test func centersAreEqualByIdentity() {
    let twin = NotifyCenter(bridging: foundation)
    #expect(Set([center, twin, center, .default, .default]).count == 3)
    #expect(center != twin)
  }

  @Test func ordinaryCallKeepsItsLineAndOneThroughAProtocolSaysItHasNone() {
    let line = #line + 1
    center.addObserver(forName: .number, object: nil, queue: nil) { _ in log.add("ordinary") }
    let sequence = center.notifications(named: .number, object: nil)
    let injected: any AppsOwnCenter = center
    _ = injected.addObserver(forName: .other, object: nil, queue: nil) { _ in log.add("injected") }
    injected.post(name: .other, object: nil)
    #expect(log.values == ["injected"])
    #expect(
      center.summary.split(separator: "\n").map { $0.split(separator: ", ").last } == [
        "number", "\(#fileID):\(line)", "\(#fileID):\(line + 1)", "other", "an unknown line",
      ]
    )
    withExtendedLifetime(sequence) {}
  }

  @Test func dumpShowsNoInternals() {
    var text = ""
    dump((center, center.observe(.number, owner: log) { _, _ in }), to: &text)
    #expect(text.contains(#fileID))
    #expect(!text.contains("channels"))
  }

  #if os(Linux) && compiler(>=6.3)
    @MainActor @Test func adapterPassesFoundationsTypedMessageOn() {
      struct DidCount: NotificationCenter.MainActorMessage {
        typealias Subject = Probe
        let value: Int
      }
      let heard = center.collect(.number)
      let adapter = foundation.addObserver(for: DidCount.self) { [center] in
        center.post(.number, $0.value)
      }
      foundation.post(DidCount(value: 7))
      foundation.removeObserver(adapter)
      #expect(heard.values == [7])
    }
  #endif

  @MainActor @Test func selectorThatIsSubscribedOnTheMainActorRunsThere() async {
    let (screen, options) = (Legacy(), ObserverOptions(.subscription, nil, .normal, #fileID, #line))
    _ = center.add(Self.record, of: screen, on: nil, addedBy: #isolation, to: .number, options)
    blockingOnThread { center.post(.number, 1) }
    #expect(screen.heard.isEmpty)
    await center.flush()
    center.post(.number, 2)
    #expect(screen.heard == [1, 2])
  }
}
