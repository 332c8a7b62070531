// The options, pauses and traces, as an app at the oldest deployment target uses them.

import Combine
import Foundation
import PubSub

struct Step: Sendable {
  let episodeID: Int
}

final class Episode: NSObject {}

extension NotifyTopic<Step> {
  static let progress = NotifyTopic(name: "progress")
  static let finished = NotifyTopic(name: "finished")
}

extension MainActorTopic<Episode> {
  static let selected = MainActorTopic(name: "selected")
}

@MainActor final class DownloadList: NSObject, PubSubParticipant {
  var subscriptions: [AnyCancellable] = []

  @objc func stepped(_ notification: Notification) {}

  func start(_ center: NotifyCenter) async throws {
    let steps = NotifyTopic.progress.or(.finished).latest.per(\.episodeID)
    center.observe(steps, owner: self) { (self, _) in center.pause(self) }.flush()
    subscribe(steps, selector: #selector(stepped))
    subscriptions.append(center.publisher(for: steps).sink { _ in })
    if #available(macOS 13, iOS 16, watchOS 9, *) {
      subscribe(steps.throttled(for: .milliseconds(100))) { _, _ in }
    }
    center.observe(.selected.filter { $0.hash > 0 }.latest.per { $0 }, owner: self) { _, _ in
      await Task.yield()
    }
    let (recording, tracing) = (center.record(.selected), center.trace(.all))
    try await center.postAndWait(.selected, Episode())
    center.resume(self)
    print(recording.values, tracing)
  }
}
