// Scripts/check-consumers compiles this once with each flag, and expects the diagnostic beside it.

import Foundation
import PriorityTasks
import PubSub
import TypedObservers

final class Unchecked {}

struct Value {}

extension NotifyTopic<Int> {
  static let number = NotifyTopic(name: "number")
}

protocol UserObserver: AnyObject, Sendable {}

protocol LocalDelegate: AnyObject {}

@MainActor final class Screen: PubSubParticipant {
  var count = 0

  func misuse(_ center: NotifyCenter, _ topic: NotifyTopic<Int>) {
    #if PAYLOAD_NOT_SENDABLE  // error: .*'Unchecked' does not conform to the 'Sendable' protocol
      _ = NotifyTopic<Unchecked>(name: "unchecked")
    #endif
    #if OWNER_NOT_SENDABLE  // error: .*'Unchecked' does not conform to the 'Sendable' protocol
      center.observe(topic, owner: Unchecked()) { _, _ in }
    #endif
    #if WRONG_PAYLOAD_TYPE  // error: .*(String.*Int|Int.*String)
      center.post(topic, "seven")
    #endif
    #if WRONG_PUBLISHED_TYPE  // error: .*(String.*Int|Int.*String)
      publish(topic, "seven")
    #endif
    #if POST_LACKS_PAYLOAD  // error: .*This topic has a payload
      center.post(.number)
    #endif
    #if POST_TO_A_STRING  // error: .*An untyped topic is for listening
      center.post("number")
    #endif
    #if PAYLOAD_TO_A_STRING  // error: .*Declare a NotifyTopic
      center.post("number", 1)
    #endif
    #if HANDLER_LACKS_OWNER  // error: .*The handler gets its owner first
      center.observe(topic, owner: self) { [weak self] value in self?.count = value }
    #endif
    #if MAIN_AS_A_DESTINATION  // error: .*Leave out on:
      center.observe(topic, owner: self, on: .main) { _, _ in }
    #endif
    #if PUBLISH_LACKS_PAYLOAD  // error: .*This topic has a payload
      publish(.number)
    #endif
    #if WAIT_LACKS_PAYLOAD  // error: .*This topic has a payload
      Task { try await center.postAndWait(.number) }
    #endif
    #if VALUE_AS_OWNER  // error: .*An owner must be a class instance or an actor
      center.observe(topic, owner: Value()) { _, _ in }
    #endif
    #if VALUE_AS_NAMED_OBSERVER  // error: .*An owner must be a class instance or an actor
      center.addObserver(Value(), name: nil, object: nil) { _, _ in }
    #endif
    #if VALUE_AS_TASK_OWNER  // error: .*An owner must be a class instance or an actor
      center.tasks(for: topic).add("a", owner: Value()) { _, _ in }
    #endif
    #if OBSERVER_LACKS_PROTOCOL  // error: .*Screen.*UserObserver
      center.addObserver(self, for: UserObserver.self)
    #endif
    #if PROTOCOL_NOT_SENDABLE  // error: .*LocalDelegate.* does not conform to the 'Sendable'
      center.notify(LocalDelegate.self) { _ in }
    #endif
    #if MAIN_ACTOR_STATE_ON_A_QUEUE  // error: main actor-isolated property 'count'
      center.observe(topic, owner: self, on: .queue(.global())) { me, value in me.count = value }
    #endif
    #if MAIN_ACTOR_STATE_IN_A_BLOCK  // warning: main actor-isolated property 'count'
      center.addObserver(forName: nil, object: nil, queue: .main) { [weak self] _ in self?.count = 1
      }
    #endif
    #if MAIN_ACTOR_TOPIC_POSTED_ELSEWHERE  // error: .*main actor-isolated instance method 'post

      nonisolated func postElsewhere(_ center: NotifyCenter) {
        center.post(MainActorTopic(name: "a"), Unchecked())
      }
    #endif
    #if MAIN_ACTOR_TOPIC_OBSERVED_ELSEWHERE  // error: .*main actor-isolated instance method 'observe
      nonisolated func observeElsewhere(_ center: NotifyCenter) {
        _ = center.observe(MainActorTopic<Unchecked>(name: "a")) { _ in }
      }
    #endif
    #if MAIN_ACTOR_WAIT_LACKS_PAYLOAD  // error: .*This topic has a payload
      Task { try await center.postAndWait(MainActorTopic<Unchecked>(name: "a")) }
    #endif
    #if MAIN_ACTOR_RECORDING_SENT_AWAY  // error: .*(sending|Sendable)
      let recording = center.record(MainActorTopic<Unchecked>(name: "a"))
      Task.detached { print(recording.values) }
    #endif
    #if OR_OF_TWO_TYPES  // error: .*(String.*Int|Int.*String)
      _ = topic.or(NotifyTopic<String>(name: "text"))
    #endif
    #if KEY_NOT_HASHABLE  // error: .*'Value' conform to 'Hashable'
      _ = topic.latest.per { _ in Value() }
    #endif
    #if MAIN_ACTOR_STATE_IN_A_KEY  // error: main actor-isolated property 'count'
      _ = topic.latest.per { $0 + self.count }
    #endif
    #if VALUE_PAUSED  // error: .*'Value' expected to be an instance of a class
      center.pause(Value())
    #endif
    #if MAIN_ACTOR_LIST_USED_ELSEWHERE  // error: .*main actor-isolated instance method 'observerList
      nonisolated func listElsewhere(_ center: NotifyCenter) {
        _ = center.observerList(for: LocalDelegate.self)
      }
    #endif
    #if DROPPED_TOKEN  // warning: result of call to 'observe.* is unused
      center.observe(topic) { _ in }
    #endif
    #if DROPPED_TRACE  // warning: result of call to 'trace.* is unused
      center.trace(topic)
    #endif
  }
}

actor Audit {
  var count = 0

  func record(_ value: Int) { count += value }

  func isNew(_ value: Int) -> Bool { value > count }

  func note(_ entry: NotifyCenter.TraceEntry) { count += 1 }

  func misuse(_ center: NotifyCenter, _ topic: NotifyTopic<Int>) {
    #if BOUND_METHOD_AS_A_KEY  // error: actor-isolated instance method 'isNew'
      _ = topic.latest.per(self.isNew)
    #endif
    #if BOUND_METHOD_AS_A_TRACE  // error: actor-isolated instance method 'note'
      _ = center.trace(topic, handler: self.note)
    #endif
    #if BOUND_METHOD_ON_A_QUEUE  // error: actor-isolated instance method 'record'
      _ = center.observe(topic, on: .background, handler: self.record)
    #endif
    #if BOUND_METHOD_AS_A_FILTER  // error: actor-isolated instance method 'isNew'
      _ = topic.filter(self.isNew)
    #endif
  }
}
