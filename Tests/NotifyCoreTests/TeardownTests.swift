import Foundation
import TestSupport
import Testing

@testable import NotifyCore

/// A center's own records refer to each other, and no user's object shows whether they were freed.
@Suite(.timeLimit(.minutes(2)), .watchdog) struct TeardownTests {
  private struct Record { weak var object: AnyObject? }

  @Test func releasedCenterFreesItsListsAndRegistrations() {
    let (owner, sender) = (Probe(), Probe())
    var records: [Record] = []
    do {
      let center = NotifyCenter()
      center.post(NotifyTopic<Int>(name: "unheard", sticky: true), 1)
      center.observe(.state, owner: owner) { _, _ in }
      center.observe(.number.unique, owner: owner) { _, _ in }
      center.observe(.number, from: sender, owner: owner) { _, _ in }
      let registrations = center.dispatcher.registry.withState { state, _ in state.allRegistrations
      }
      records = registrations.flatMap { [Record(object: $0), Record(object: $0.channel)] }
      #expect(registrations.count { $0.role == .keeper } == 2)
      withExtendedLifetime(center) {}
    }
    // A thread keeps one small table, with its emptied channels, until it moves on to another.
    ThreadContext.current.endStandingLoan()
    #expect(records.count { $0.object != nil } == 0)
    withExtendedLifetime((owner, sender)) {}
  }
}
