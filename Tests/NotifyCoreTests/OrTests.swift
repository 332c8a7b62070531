import Foundation
import NotifyCore
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2)), .watchdog) struct OrTests {
  let center = NotifyCenter()
  let log = Log<Int>()

  @Test func oneObservationHearsEachTopicThroughItsOwnFilterAndThenTheirs() {
    let token = center.observe(.number.filter { $0 > 1 }.or(.other).filter { $0 != 3 }.or(.state)) {
      log.add($0)
    }
    for value in 1...3 {
      for topic in [NotifyTopic.number, .other, .state] { center.post(topic, value) }
    }
    #expect(log.take() == [1, 1, 2, 2, 2, 3])
    token.cancel()
    #expect([NotifyTopic.number, .other, .state].map(center.observerCount) == [0, 0, 0])
  }

  @Test func nameThatIsGivenTwiceIsHeardOnce() {
    let heard = center.collect(.number.filter { $0 < 3 }.or(.number.filter { $0 % 2 == 0 }))
    for value in 1...4 { center.post(.number, value) }
    #expect(heard.values == [1, 2, 4])
  }

  @Test func decodersApplyAndMismatchesAreReported() {
    let decoding = NotifyTopic<Int>(decoding: .other) { $0.userInfo?["value"] as? Int }
    let (heard, diagnostics) = (center.collect(.number.or(decoding)), center.collectDiagnostics())
    center.post(name: .other, object: nil, userInfo: ["value": 1])
    center.post(name: .other, object: nil)
    center.post(decoding, 2)
    center.post(name: .number, object: nil, userInfo: [NotifyEvent.dataKey: 3])
    center.post(NotifyTopic(name: "number"), "four")
    #expect(heard.values == [1, 2, 3])
    #expect(diagnostics.kinds == [.payloadMismatch])
  }

  @Test func stickyValuesAreReplayedInTheOrderOfTheirPosts() {
    let second = NotifyTopic<Int>(name: "second", sticky: true)
    center.post(second, 1)
    center.post(.state, 2)
    #expect(center.collect(.state.or(second).or(.number)).values == [1, 2])
  }

  @Test func onceAndLatestCountAllItsTopics() {
    center.observe(.number.or(.other), once: true, owner: log) { $0.add($1) }
    let recording = center.record(.number.or(.other).latest)
    center.post(.other, 1)
    center.post(.number, 2)
    #expect(log.values == [1])
    #expect(recording.values == [2])
  }

  @MainActor @Test(arguments: [false, true])
  func reusedCellGetsNothingOfItsOldRow(filtersEachTopic: Bool) async {
    func configure(row: Int) {
      let topic: NotifyTopic<Int> =
        filtersEachTopic
        ? .number.filter { $0 == row }.or(.other.filter { $0 == row })
        : .number.or(.other).filter { $0 == row }
      center.observe(topic.unique, owner: log) { $0.add($1) }
    }
    configure(row: 1)
    blockingOnThread { center.post(.other, 1) }
    configure(row: 2)
    for row in 1...2 { center.post(.number, row) }
    await center.flush()
    #expect(log.values == [2])
  }

  @Test func itCanBePartOfAnAnyOf() {
    let events = center.collect(.anyOf(.number.or(.other).filter { $0 > 1 }, .ping))
    for value in 1...2 { center.post(.other, value) }
    center.post(.ping)
    #expect(events.values.map(\.name) == ["other", "ping"])
  }

  @Test func misuseIsRefused() {
    let (heard, diagnostics) = (center.collect(.number.or(.other)), center.collectDiagnostics())
    center.post(.number.or(.other), 1)
    #expect(!center.observe(.number.latest.or(.other)) { _ in }.isActive)
    #expect(!center.observe(.all.or("number")) { _ in }.isActive)
    #expect(heard.values.isEmpty)
    #expect(diagnostics.kinds == [.invalidArgument, .invalidArgument, .invalidArgument])
  }
}
