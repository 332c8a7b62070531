import PriorityTasks
import PubSub
import TestSupport
import Testing
import TypedObservers

private protocol Greeter: AnyObject, Sendable {}

extension Member: Greeter {}

@Suite(.timeLimit(.minutes(2)), .watchdog) struct AcrossModulesTests {
  let center = NotifyCenter()
  let member: Member

  init() {
    member = Member(center)
    member.subscribe(.number) { me, _ in me.log.add("subscription") }
    center.tasks(for: .number).add("task", owner: member) { me, _ in me.log.add("task") }
    center.observe(.number, owner: member) { me, _ in me.log.add("observer") }
    center.addObserver(member, for: Greeter.self)
  }

  @Test func observersTasksAndSubscriptionsShareOneOrder() {
    center.tasks(for: .number).add("high", priority: .high, owner: member) { me, _ in
      me.log.add("high")
    }
    member.publish(.number, 1)
    #expect(member.log.values == ["high", "subscription", "task", "observer"])
    #expect(center.observerCount(for: .number) == 4)
  }

  @Test func unsubscribingEndsSubscriptionsOnly() {
    member.unsubscribe(.number)
    member.unsubscribeAll()
    member.publish(.number, 1)
    #expect(member.log.values == ["task", "observer"])
    #expect(center.observers(for: Greeter.self).count == 1)
  }

  @Test func removeObserverEndsWhatItOwnsInEveryModule() {
    center.removeObserver(member)
    #expect(center.summary == "No observers.")
    #expect(!center.tasks(for: .number).contains("task"))
  }
}
