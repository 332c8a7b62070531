import Foundation
import TestSupport
import Testing

@testable import NotifyCore

/// The lowest layer's atomics, and its wrappers around casts.
@Suite(.timeLimit(.minutes(2)), .watchdog) struct ValuePrimitiveTests {
  let log = Log<String>()

  @Test func atomicsLoseNoUpdate() async {
    final class Shared: FlaggedObject, @unchecked Sendable {
      let sum = AtomicCounter()
      let highest = AtomicCounter()
      let flag = AtomicFlag(false)
    }
    let shared = Shared()
    await race(4) { thread in
      if shared.flag.set(true) { log.add("flag") }
      for bit in 0..<64 where shared.insertFlags(1 << bit) & 1 << bit == 0 { log.add("bit") }
      for value in 1...Int64(5000) {
        shared.sum.add(thread == 0 ? -1 : 1)
        _ = shared.highest.raise(to: value)
      }
    }
    #expect([shared.sum.value, shared.highest.value] == [10_000, 5000])
    #expect(log.values.sorted() == Array(repeating: "bit", count: 64) + ["flag"])
  }

  @Test func lazyReferenceKeepsTheFirstObjectAlone() async {
    let (reference, seen) = (Holder(LazyReference<Probe>()), Log<ObjectIdentifier>())
    #expect(reference.object.value == nil)
    await race(4) { _ in
      let object = reference.object.value {
        log.add("made")
        return Probe("freed", log: log)
      }
      seen.add(ObjectIdentifier(object))
    }
    #expect(Set(seen.values).count == 1)
    func alive() -> Int { log.values.reduce(0) { $0 + ($1 == "made" ? 1 : -1) } }
    #expect(alive() == 1)
    reference.drop()
    #expect(alive() == 0)
  }

  @Test func threadLocalIsEachThreadsOwnAndIsFreedWithIt() async {
    let (local, freed) = (ThreadLocal<Probe>(), Gate())
    let sightings = await onThread {
      local.value = Probe { _ in freed.open() }
      blockingOnThread { log.add(local.value == nil ? "none" : "shared") }
      return local.value != nil
    }
    await freed.wait()
    #expect(sightings)
    #expect(log.values == ["none"])
  }

  @Test func loanThatIsDroppedEndsToo() {
    let reference = AtomicReference<Probe>()
    _ = reference.exchange(Probe("freed", log: log))
    do {
      let loan = reference.borrow(on: .current)
      _ = reference.exchange(nil)
      log.add(loan.object == nil ? "lost" : "borrowed")
    }
    #expect(log.values == ["borrowed", "freed"])
  }

  @Test func storedClosureMatchesOnlyItsTypeAndIsFreedWhenTaken() throws {
    struct Count: Wrapper {
      typealias Wrapped = Int
      let value: Int
    }
    let owner = Probe()
    let id = ObjectIdentifier(owner)
    var closure = StoredClosure(
      ErasedClosure<Count>(
        takingWrapped: { [probe = Probe("freed", log: log)] (owner: Probe, count: Int) in
          log.add("\(ObjectIdentifier(owner) == id) \(count)")
          probe.keep()
        }
      )
    )
    let (own, other) = (closure.match(Count.self), closure.match(Int.self))
    try closure.call(Count(value: 3), owner: owner, #require(own))
    #expect(other == nil && log.take() == ["true 3"])
    _ = closure.take()
    #expect(log.values == ["freed"])
  }

  /// Some openings come just as the waiter suspends, which is where ThreadSanitizer can lose track.
  @Test func latchWakesItsWaiterHoweverCloseToTheWaitItOpens() async {
    let (openers, opened, count) = (Log<@Sendable () -> Void>(), Locked(0), 5000)
    Thread.detachNewThread {
      var round = 0
      while round < count {
        for open in openers.take() {
          round += 1
          for _ in 0...round % 8 { opened.withLock { $0 = round } }
          open()
        }
        sched_yield()
      }
    }
    for round in 1...count {
      await Latch.wait { openers.add($0) }
      #expect(opened.withLock { $0 } == round)
    }
  }

  @Test func unretainedExistentialNeedsItsObjectAndDoesNotKeepIt() {
    final class Named: CustomStringConvertible, Sendable {
      let description = "named"
      let probe: Probe
      init(_ probe: Probe) { self.probe = probe }
    }
    let object = Holder(Named(Probe("freed", log: log)))
    #expect(!UnretainedExistential.canHold(7, object: object.object))
    let value = UnretainedExistential(
      object.object as any CustomStringConvertible,
      object: object.object
    )
    value.withValue(keeping: object.object) { (it: any CustomStringConvertible) in
      log.add(it.description)
    }
    value.withValue(keeping: object.object) { (_: any Error) in log.add("other type") }
    value.withValue(keeping: Probe()) { (_: any CustomStringConvertible) in log.add("other object")
    }
    object.drop()
    #expect(log.values == ["named", "freed"])
  }
}
