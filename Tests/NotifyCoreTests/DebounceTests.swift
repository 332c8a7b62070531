import Foundation
import NotifyCore
import TestSupport
import Testing

@Suite(.timeLimit(.minutes(2)), .watchdog) struct DebounceTests {
  private let clock = ManualClock()
  let center: NotifyCenter
  let log = Log<Int>()
  let queue = DispatchQueue(label: "test")
  let topic = NotifyTopic.number.debounced(for: .milliseconds(300))

  init() { center = NotifyCenter(clock: clock) }

  func heard(afterMilliseconds milliseconds: Int) async -> [Int] {
    clock.advance(milliseconds: milliseconds)
    return await onThread { queue.sync { log.take() } }
  }

  @Test func callComesWhenThePostsHavePaused() async {
    center.observe(topic, owner: log, on: .queue(queue)) { $0.add($1) }
    for burst in [0, 10] {
      center.post(.number, burst + 1)
      #expect(await heard(afterMilliseconds: 200).isEmpty)
      center.post(.number, burst + 2)
      #expect(await heard(afterMilliseconds: 299).isEmpty)
      #expect(await heard(afterMilliseconds: 1) == [burst + 2])
      #expect(await heard(afterMilliseconds: 1000).isEmpty)
    }
  }

  @Test func rejectedPostDoesNotMoveTheDeadline() async {
    center.observe(topic.filter { $0 > 0 }, owner: log, on: .queue(queue)) { $0.add($1) }
    center.post(.number, 1)
    #expect(await heard(afterMilliseconds: 200).isEmpty)
    center.post(.number, 0)
    #expect(await heard(afterMilliseconds: 100) == [1])
  }

  @MainActor @Test func eachWaitMakesTheCallAtOnceAndOnlyOnce() async throws {
    center.observe(topic, owner: log) { $0.add($1) }
    center.post(.number, 1)
    await center.flush()
    center.post(.number, 2)
    try await center.waitUntilIdle()
    center.post(.number, 3)
    #expect(center.flush(blockingUntil: .distantFuture))
    clock.advance(milliseconds: 1000)
    await center.flush()
    #expect(log.values == [1, 2, 3])
  }

  @Test func systemClockFiresToo() async {
    let (center, called) = (NotifyCenter(), Gate())
    center.observe(.number.debounced(for: .milliseconds(1)), owner: log) {
      $0.add($1)
      called.open()
    }
    center.post(.number, 1)
    await called.wait()
    #expect(log.values == [1])
  }

  @Test(arguments: [nil, 700])
  func steadyPostsCannotPutTheCallOffPastItsLongestWait(maxWait: Int?) async {
    let topic = NotifyTopic.number.debounced(
      for: .milliseconds(300),
      maxWait: maxWait.map { .milliseconds($0) }
    )
    center.observe(topic, owner: log, on: .queue(queue)) { $0.add($1) }
    let steps = (maxWait ?? 3000) / 100
    for value in 1...2 * steps {
      center.post(.number, value)
      #expect(await heard(afterMilliseconds: 100) == (value.isMultiple(of: steps) ? [value] : []))
    }
  }

  @Test func longestWaitMakesAllOfThatOwnersCallsAndNoOthers() async {
    let (slow, stranger) = (NotifyTopic.other.debounced(for: .seconds(3600)), Probe())
    center.observe(slow, owner: log, on: .queue(queue)) { $0.add($1) }
    center.observe(slow, owner: stranger, on: .queue(queue)) { log.add(-$1) }
    center.observe(
      .number.debounced(for: .seconds(1), maxWait: .seconds(1)),
      owner: log,
      on: .queue(queue)
    ) { $0.add($1) }
    center.post(.other, 1)
    center.post(.number, 2)
    #expect(await heard(afterMilliseconds: 1000) == [2])
    center.post(.number, 3)
    #expect(await heard(afterMilliseconds: 500).isEmpty)
    center.post(.number, 4)
    #expect(await heard(afterMilliseconds: 500) == [1, 4])
    withExtendedLifetime(stranger) {}
  }

  enum Editor: CaseIterable { case screen, backgroundHandler, asyncHandler, actor }

  @MainActor @Test(arguments: Editor.allCases)
  func closedEditorSavesItsLastEditAndIsThenFreed(editor: Editor) async {
    let freed = Log<String>()
    func open(_ probe: Probe) {
      switch editor {
      case .screen: center.observe(topic, owner: probe) { log.add($1) }
      case .backgroundHandler: center.observe(topic, owner: probe, on: .background) { log.add($1) }
      case .asyncHandler:
        center.observe(topic, owner: probe) { _, value in
          await Task.yield()
          log.add(value)
        }
      case .actor:
        let worker = Worker(probe)
        center.observe(topic, owner: worker) { log.add($1) }
        center.post(.number, 0)
        withExtendedLifetime(worker) {}
      }
      blockingOnThread { center.post(.number, 1) }
      probe.keep()
    }
    open(Probe(reportingPlaceTo: freed))
    #expect(freed.values.isEmpty)
    await center.flush()
    #expect(log.values == [1])
    #expect(editor == .actor ? freed.values.count == 1 : freed.values == ["main"])
  }

  @Test(arguments: [false, true])
  func cancellingDropsTheCallAndLetsGoOfTheOwner(isDue: Bool) async {
    let owner = Holder(Probe())
    let token = center.observe(topic, owner: owner.object, on: .queue(queue)) { log.add($1) }
    weak let weakOwner = owner.object
    queue.suspend()
    center.post(.number, 1)
    if isDue { clock.advance(milliseconds: 300) }
    owner.drop()
    #expect(weakOwner != nil)
    token.cancel()
    #expect(weakOwner == nil)
    queue.resume()
    #expect(await heard(afterMilliseconds: 300).isEmpty)
  }

  @Test func editThatComesDuringASaveIsSavedTooAndSteadyPostsDoNotKeepTheEditor() async {
    let owner = Holder(Probe())
    weak let weakOwner = owner.object
    center.observe(topic, owner: owner.object, on: .queue(queue)) { _, value in
      log.add(value)
      center.post(.number, value + 1)
      if value == 2 { owner.drop() }
    }
    center.post(.number, 1)
    #expect(await heard(afterMilliseconds: 300) == [1])
    #expect(await heard(afterMilliseconds: 300) + heard(afterMilliseconds: 0) == [2, 3])
    #expect(weakOwner == nil)
  }

  @MainActor @Test(arguments: [false, true])
  func overlappingCallsOfTwoCentersDoNotKeepAClosedScreen(isInBackground: Bool) async {
    let (freed, centers) = (
      Log<String>(), [center, NotifyCenter(clock: clock)]
    )
    let owner = Holder(Probe(reportingPlaceTo: freed))
    for center in centers {
      center.observe(topic, owner: owner.object, on: .queue(isInBackground ? queue : .main)) {
        log.add($1)
      }
    }
    center.post(.number, 0)
    owner.drop()
    // Each center's next post comes before the other's call.
    for round in 1...6 {
      clock.advance(milliseconds: 100)
      centers[round % 2].post(.number, round)
      clock.advance(milliseconds: 200)
      await onThread { queue.sync {} }
      await drainMainQueue()
    }
    #expect(log.values == [0, 1])
    #expect(freed.values == ["main"])
  }

  @Test func closedOwnersLastCallsAreMadeAtOnce() async {
    let owner = Holder(Probe())
    weak let weakOwner = owner.object
    center.observe(topic, owner: owner.object, on: .queue(queue)) { log.add($1) }
    center.observe(.number.debounced(for: .seconds(3600)), owner: owner.object, on: .queue(queue)) {
      log.add(-$1)
    }
    center.post(.number, 1)
    owner.drop()
    #expect(await heard(afterMilliseconds: 300) + heard(afterMilliseconds: 0) == [1, -1])
    #expect(weakOwner == nil)
  }

  @globalActor actor Editing {
    static let shared = Editing()
  }

  @Test func flushInTheDeinitOfAClosedOwnerRunsNoCallOffItsActor() async {
    let freed = Gate()
    let closing = Holder(
      Probe { _ in
        log.add(center.flush(blockingUntil: .now() + 60) ? 0 : -1)
        freed.open()
      }
    )
    center.observe(topic, owner: closing.object) { @Editing _, _ in }
    center.observe(.number.debounced(for: .seconds(3600)), owner: log) { @Editing log, value in
      Editing.preconditionIsolated()
      log.add(value)
    }
    center.post(.number, 1)
    closing.drop()
    clock.advance(milliseconds: 300)
    await freed.wait()
    #expect(log.values == [1, 0])
  }
}
