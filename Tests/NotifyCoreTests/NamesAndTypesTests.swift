import Foundation
import NotifyCore
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2)), .watchdog) struct NamesAndTypesTests {
  let center = NotifyCenter()

  @Test func topicsOfOneNameAreOneTopic() {
    let (typed, literal, named) = (
      center.collect(.number), center.collect("num\("ber")"), center.collect(.named(.number))
    )
    center.post(NotifyTopic<Int>(name: "number"), 7)
    #expect(typed.values == [7])
    #expect((literal.values + named.values).map { $0.data as? Int } == [7, 7])
    #expect(literal.values.map(\.name) == ["number"])
    #expect(literal.values.allSatisfy { $0.userInfo == nil })
    #expect(Set([NotifyTopic.number, NotifyTopic(name: "number", sticky: true)]).count == 1)
  }

  @Test(arguments: ["", ".all", "*", "caf\u{E9}", String(repeating: "long", count: 250_000)])
  func anyStringIsAName(name: String) {
    let heard = center.collect(NotifyTopic<Int>(name: name))
    center.post(.other, 1)
    center.post(NotifyTopic<Int>(name: name.decomposedStringWithCanonicalMapping), 2)
    #expect(heard.values == [2])
  }

  @Test func manyNamesKeepTheirObserversAsTheTableGrowsAndShrinks() {
    let heard = Log<Int>()
    let topics = (0..<2000).map { NotifyTopic<Int>(name: "name \($0)") }
    let tokens = topics.enumerated().map { index, topic in
      center.observe(topic) { heard.add($0 + index) }
    }
    for (index, token) in tokens.enumerated() where index % 100 != 0 { token.cancel() }
    for topic in topics { center.post(topic, 1) }
    #expect(heard.values == Array(stride(from: 1, to: 2000, by: 100)))
    withExtendedLifetime(tokens) {}
  }

  @Test func typedObserverHearsAnyDataThatIsItsPayload() {
    let existential = center.collect(NotifyTopic<any BinaryInteger & Sendable>(name: "number"))
    let optional = center.collect(NotifyTopic<Int?>(name: "number"))
    center.post(.number, 7)
    #expect(existential.values.map { Int($0) } == [7])
    #expect(optional.values == [7])
  }

  @Test func nilIsAPayloadLikeAnyOther() {
    let topic = NotifyTopic<Int?>(name: "maybe", sticky: true)
    let early = center.collect(topic)
    center.post(topic, nil)
    #expect(early.values + center.collect(topic).values == [nil, nil])
  }

  @Test func voidAndEventTopicsHearEveryPostUnderTheirName() {
    let (void, events) = (center.collect(.ping), center.collect("ping"))
    center.post(.ping)
    center.post(NotifyTopic<Int>(name: "ping"), 1)
    center.post(name: Notification.Name("ping"), object: nil)
    #expect(void.values.count == 3)
    #expect(events.values.map { $0.data == nil } == [true, false, true])
  }

  @Test func eachSideFindsTheOthersDataUnderTheDataKey() {
    let (typed, events, infos) = (center.collect(.number), center.collect("number"), Log<Int?>())
    center.addObserver(forName: .number, object: nil, queue: nil) {
      infos.add($0.userInfo?[NotifyEvent.dataKey] as? Int)
    }
    center.post(.number, 1)
    center.post(name: .number, object: nil, userInfo: [NotifyEvent.dataKey: 2, "extra": true])
    #expect(typed.values == [1, 2])
    #expect(infos.values == [1, 2])
    #expect(events.values.map { $0.data as? Int } == [1, 2])
    #expect(events.values.map { $0.userInfo?.count } == [nil, 2])
  }

  @Test func postingAnEventPassesOnItsDataAndUserInfo() {
    let relay = Probe()
    center.observe("number", owner: relay) { center.post("other", $1, from: $0) }
    let (typed, events) = (center.collect(.other), center.collect("other"))
    center.post(.number, 1)
    center.post(name: .number, object: nil, userInfo: [NotifyEvent.dataKey: 2, "id": 3])
    #expect(typed.values == [1, 2])
    #expect(events.values.map(\.name) == ["other", "other"])
    #expect(events.values.map { $0.userInfo?["id"] as? Int } == [nil, 3])
    #expect(events.values.allSatisfy { $0.sender as? Probe === relay })
  }

  @Test func decodingTopicDecodesOnThePostingThreadAndSkipsNilQuietly() async {
    let (diagnostics, decoded, heard) = (center.collectDiagnostics(), Log<Int?>(), Log<Int>())
    let topic = NotifyTopic<Int>(decoding: .number) {
      decoded.add($0.userInfo?["id"] as? Int)
      return $0.userInfo?["id"] as? Int
    }
    let queue = DispatchQueue(label: "test")
    queue.suspend()
    center.observe(topic, owner: heard, on: .queue(queue)) { $0.add($1) }
    center.post(name: .number, object: nil, userInfo: ["id": 1])
    center.post(name: .number, object: nil)
    center.post(topic, 2)
    #expect(decoded.values == [1, nil])
    queue.resume()
    await center.flush()
    #expect(heard.values == [1, 2])
    #expect(diagnostics.values.isEmpty)
  }

  @Test func summaryListsObservationsInCallOrder() {
    let (owner, sender) = (Probe(), Log<Int>())
    #expect(center.summary == "No observers.")
    let line = #line
    let plain = center.observe(.number) { _ in }
    center.observe(.number, from: sender, priority: .high, once: true, owner: owner) { _, _ in }
    center.observe(.all, owner: owner, on: .queue(DispatchQueue(label: "disk"))) { _, _ in }
    center.observe(.other, owner: Probe()) { _, _ in }
    #expect(
      center.summary == """
        .all
          priority 0, owner Probe, on queue disk, \(#fileID):\(line + 3)
        number
          priority 100, owner Probe, from Log<Int>, once, \(#fileID):\(line + 2)
          priority 0, \(#fileID):\(line + 1)
        """
    )
    #expect(center.observerCount(for: .number) == 2)
    #expect(center.observerCount(for: .all) == 1)
    withExtendedLifetime((plain, owner, sender)) {}
  }

  @Test(arguments: [
    ("K", "\u{212A}"), ("a long name; really", "a long name\u{37E} really"), ("é", "e\u{301}"),
  ])
  func namesThatAreEqualStringsAreOneTopic(observed: String, posted: String) {
    let center = NotifyCenter()
    let heard = center.collect(NotifyTopic<Int>(name: observed))
    center.post(NotifyTopic<Int>(name: posted), 1)
    #expect(heard.values == [1])
  }
}
