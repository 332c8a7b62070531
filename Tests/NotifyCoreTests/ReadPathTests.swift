import Foundation
import TestSupport
import Testing

@testable import NotifyCore

/// Forces the rare branches of the lock-free read.
@Suite(.timeLimit(.minutes(2)), .watchdog) struct ReadPathTests {
  final class Shared: Sendable {
    let cell = AtomicReference<Probe>()
  }

  let shared = Shared()
  let log = Log<String>()

  func address(in loan: borrowing Loan<Probe>) -> ObjectIdentifier? {
    loan.object.map { ObjectIdentifier($0.takeUnretainedValue()) }
  }

  @Test func loanKeepsAReplacedObjectUntilItEnds() throws {
    _ = shared.cell.exchange(Probe("first", log: log))
    let loan = shared.cell.borrow(on: .current)
    let lent = address(in: loan)
    try #require(lent != nil)
    blockingOnThread { _ = shared.cell.exchange(Probe("second", log: log)) }
    _ = shared.cell.exchange(nil)
    #expect(log.take() == ["second"])
    loan.end()
    #expect(log.take() == ["first"])
  }

  @Test func writerBetweenLoadAndConfirmationMakesTheReaderStartAgain() throws {
    let second = Probe()
    _ = shared.cell.exchange(Probe("first", log: log))
    var loads = 0
    let loan = shared.cell.borrow(on: .current) {
      loads += 1
      if loads == 1 { _ = shared.cell.exchange(second) }
    }
    let lent = address(in: loan)
    try #require(lent != nil)
    #expect(loads == 2)
    #expect(log.values == ["first"])
    #expect(lent == ObjectIdentifier(second))
    loan.end()
    #expect(ThreadContext.current.freeSlots == 0b0111_1111)
  }

  @Test(.enabled(if: addressesAreReused))
  func addressReusedBetweenLoadAndConfirmationLendsTheNewObject() throws {
    var didReuse = false
    for _ in 0..<100 where !didReuse {
      _ = shared.cell.exchange(Probe())
      var loads = 0
      let loan = shared.cell.borrow(on: .current) {
        loads += 1
        guard loads == 1 else { return }
        let onDeinit: @Sendable (Probe) -> Void = { [log] _ in log.add("new") }
        _ = shared.cell.exchange(nil)
        _ = shared.cell.exchange(Probe(onDeinit: onDeinit))
      }
      let lent = address(in: loan)
      try #require(lent != nil)
      didReuse = loads == 1
      _ = shared.cell.exchange(nil)
      #expect(log.values.isEmpty)
      loan.end()
      #expect(log.take() == ["new"])
    }
    #expect(didReuse)
  }

  @Test func loansPastTheLastSlotRetain() {
    final class Kept {
      let loan: Loan<Probe>
      init(_ loan: consuming Loan<Probe>) { self.loan = loan }
    }
    var loans = (0..<20).map { index in
      _ = shared.cell.exchange(Probe("\(index)", log: log))
      return Kept(shared.cell.borrow(on: .current))
    }
    #expect(ThreadContext.current.freeSlots == 0)
    _ = shared.cell.exchange(nil)
    #expect(log.values.isEmpty)
    while !loans.isEmpty { loans.removeFirst() }
    #expect(log.values == (0..<20).map(String.init))
  }

  @Test func observersCancelledBelowExhaustedSlotsLastUntilTheirPostsReturn() {
    let (center, owner) = (NotifyCenter(), Probe())
    let topics = (0..<20).map { NotifyTopic<Void>(name: "level \($0)") }
    for (level, topic) in topics.enumerated() {
      center.observe(topic, owner: owner) { [probe = Probe("\(level)", log: log)] owner, _ in
        if level < 19 { center.post(topics[level + 1]) } else { center.removeObserver(owner) }
        log.add("return")
        probe.keep()
      }
    }
    center.post(topics[0])
    #expect(log.values == (0..<20).reversed().flatMap { ["return", "\($0)"] })
    withExtendedLifetime(owner) {}
  }

  @Test func writerSeesTheLoansOfMoreThreadsThanOnePageHolds() async {
    let center = NotifyCenter()
    let (inside, release) = (DispatchSemaphore(value: 0), Gate())
    let tokens = (0..<150).map { index in
      center.observe(NotifyTopic<Void>(name: "\(index)")) { [probe = Probe("gone", log: log)] in
        inside.signal()
        release.block()
        probe.keep()
      }
    }
    async let posts: Void = race(150) { center.post(NotifyTopic<Void>(name: "\($0)")) }
    await onThread { for _ in 0..<150 { inside.wait() } }
    for token in tokens { token.cancel() }
    #expect(log.values.isEmpty)
    release.open()
    await posts
    #expect(log.values.count == 150)
  }

  @Test func postFromAThreadExitDestructorIsDelivered() async {
    let (center, done) = (NotifyCenter(), Gate())
    let heard = center.collect(.number)
    // After the center's own key, so that its destructor has run when this one does.
    center.post(.number, 0)
    var key = pthread_key_t()
    pthread_key_create(&key) {
      let farewell: UnsafeMutableRawPointer? = $0
      farewell.map { Unmanaged<Probe>.fromOpaque($0).release() }
    }
    await onThread { [key] in
      center.post(.number, 1)
      let farewell = Probe { _ in
        center.post(.number, 2)
        done.open()
      }
      pthread_setspecific(key, Unmanaged.passRetained(farewell).toOpaque())
    }
    await done.wait()
    pthread_key_delete(key)
    #expect(heard.values == [0, 1, 2])
  }

  @Test func postsGoOnWhileAWriterHoldsTheLock() {
    let center = NotifyCenter(bridging: NotificationCenter())
    let (heard, sender, doomed) = (center.collect(.number), Probe(), Holder(Probe()))
    center.post(.state, 0)
    let others = [center.collect(.number, from: sender), center.collect(.state)]
    let once = center.observe(.number, once: true) { [probe = Probe("once", log: log)] _ in
      probe.keep()
    }
    center.observe(.number, owner: doomed.object, on: .queue(.global())) { _, _ in }
    center.observe(.number, owner: doomed.object) { _, _ in }
    doomed.drop()
    center.dispatcher.registry.withState { _, _ in
      blockingOnThread {
        for value in 0..<1000 { center.post(.number, value, from: sender) }
        center.post(.state, 1)
      }
    }
    #expect(heard.values.count == 1000)
    #expect(others.map(\.values.count) == [1000, 2])
    // The posts left the spent observer to the lock's holder.
    #expect(log.values == ["once"])
    withExtendedLifetime(once) {}
  }

  /// The end of a loan can be inside a read of the table, which has only the standing loan.
  @Test func postsFromADeinitThatALoanSetsOffKeepTheStandingLoan() async {
    let (first, second) = (NotifyCenter(), NotifyCenter())
    let heard = [first, second].map { $0.collect(.number) }
    let loans = await onThread {
      @Sendable func standingLoan(afterPostsTo center: NotifyCenter) -> UInt64 {
        for _ in 0..<32 { center.post(.number, 1) }
        return ThreadContext.current.standingLoan
      }
      let loans = Log<UInt64>()
      loans.add(standingLoan(afterPostsTo: first))
      _ = shared.cell.exchange(Probe { _ in loans.add(standingLoan(afterPostsTo: second)) })
      let loan = shared.cell.borrow(on: .current)
      _ = shared.cell.exchange(nil)
      loan.end()
      loans.add(standingLoan(afterPostsTo: second))
      return loans.values
    }
    #expect(loans[0] == loans[1] && loans[1] != loans[2])
    #expect(heard.map(\.values.count) == [32, 64])
  }

  @Test func standingLoanLastsUntilItIsRenewedOrItsThreadExits() async {
    let freed = Gate()
    await onThread {
      func isOnLoan() -> Bool { shared.cell.objectOnStandingLoan(on: .current) != nil }
      _ = shared.cell.exchange(Probe("first", log: log))
      shared.cell.renewStandingLoan(on: .current) { _ in false }
      log.add("\(isOnLoan())")
      shared.cell.renewStandingLoan(on: .current) { _ in true }
      log.add("\(isOnLoan())")
      _ = shared.cell.exchange(Probe { _ in freed.open() })
      log.add("\(isOnLoan())")
      shared.cell.renewStandingLoan(on: .current) { _ in true }
      _ = shared.cell.exchange(nil)
    }
    await freed.wait()
    #expect(log.values == ["false", "true", "false", "first"])
  }
}
