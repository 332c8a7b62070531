import Foundation
import PriorityTasks
import PubSub
import TypedObservers

/// A post on the shared topic. Unchecked: only inline handlers touch the variables.
final class Message: @unchecked Sendable {
  let worker: Int
  /// Counts this worker's messages, from 1.
  let number: Int
  var contestedTaskRuns: Int = 0
  private var lastPriority: Int = .max

  init(worker: Int, number: Int) {
    self.worker = worker
    self.number = number
  }

  func heardInline(at priority: Int) {
    check(priority <= lastPriority, "priority \(priority) was called after \(lastPriority)")
    lastPriority = priority
  }
}

extension NotifyTopic<Message> {
  static let shared: NotifyTopic = .init(name: "shared")
}

protocol MessageObserver: AnyObject, Sendable {
  func hear(_ message: Message)
}

/// Must hear every worker's messages, each once and in order.
final class Witness: MessageObserver, PubSubParticipant {
  let notifyCenter: NotifyCenter
  let name: String
  let heard: [Count] = (0..<World.workerCount).map { _ in Count() }

  init(_ name: String, _ center: NotifyCenter) {
    self.name = name
    notifyCenter = center
  }

  func hear(_ message: Message) {
    let expected: Int = heard[message.worker].add()
    check(message.number == expected, "\(name) heard \(message.number) in place of \(expected)")
  }
}

/// What the workers share: a bridging center with one lasting observer of each kind.
final class World: Sendable {
  private actor Inbox {}

  static let workerCount: Int = max(6, 2 * ProcessInfo.processInfo.activeProcessorCount)

  let foundation: NotificationCenter = .init()
  let center: NotifyCenter
  let witnesses: [Witness]
  let sticky: [NotifyTopic<Int>] = (0..<workerCount).map {
    .init(name: "sticky \($0)", sticky: true)
  }
  private let inbox: Inbox = .init()

  init() {
    let center: NotifyCenter = .init(bridging: foundation)
    var witnesses: [Witness] = []
    func witness(_ name: String) -> Witness {
      witnesses.append(Witness(name, center))
      return witnesses[witnesses.count - 1]
    }
    let queue: DispatchQueue = .init(label: "stress", attributes: .concurrent)
    center.observe(.shared, owner: witness("inline")) { $0.hear($1) }
    center.observe(.shared, owner: witness("queue"), on: .queue(queue)) { $0.hear($1) }
    center.observe(.shared, owner: witness("operations"), on: .operationQueue(.init())) {
      $0.hear($1)
    }
    center.observe(.shared, owner: inbox) { [witness = witness("actor")] in witness.hear($1) }
    center.addObserver(witness("protocol"), for: MessageObserver.self)
    witness("subscriber").subscribe("shared") { ($1.data as? Message).map($0.hear) }
    center.tasks(for: .shared).add("contested") { $0.contestedTaskRuns += 1 }

    // Messages also pass through a list that alternates between inline and background.
    let background: NotifyTopic<Message> = .init(name: "background")
    let (first, last): (Witness, Witness) = (witness("async task"), witness("task after it"))
    center.observe(.shared, owner: first) { $0.notifyCenter.post(background, $1) }
    center.tasks(for: background).add("first", owner: first) { (me, message) async in
      me.hear(message)
    }
    center.tasks(for: background).add("last", owner: last) { me, message in
      check(first.heard[message.worker].value >= message.number, "a task overtook an earlier one")
      me.hear(message)
    }
    center.observe(.diagnostics, owner: inbox, on: .postingThread) { check(false, "\($1)") }
    self.center = center
    self.witnesses = witnesses
  }
}
