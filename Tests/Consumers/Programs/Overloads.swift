// Each call must compile in every language mode, and pick the overload that its check expects.

import Foundation
import PriorityTasks
import PubSub
import TypedObservers

final class Episode {
  var id = 0
  var isStarred = true
}

nonisolated struct Step {
  let episodeID: Int
}

nonisolated enum Trace {
  @TaskLocal static var id = 0
}

extension NotifyTopic<Int> {
  static let number = NotifyTopic(name: "number")
}

extension NotifyTopic<Void> {
  static let ping = NotifyTopic(name: "ping")
}

extension NotifyTopic<Step> {
  static let progress = NotifyTopic(name: "progress")
}

extension MainActorTopic<Void> {
  static let reload = MainActorTopic(name: "reload")
}

extension MainActorTopic<Episode> {
  static let played = MainActorTopic(name: "episode.played").filter { $0.id >= 0 }
  static let selected = MainActorTopic(name: "episode.selected")
}

@MainActor protocol PlayerDelegate: AnyObject {}

actor Uploader: PubSubParticipant {
  var count = 0

  func start(_ center: NotifyCenter) {
    center.observe(.number.buffered(newest: 10), owner: self) { me, value in me.count += value }
    center.observe(.number, owner: self) { me, _ in try await me.upload() }
    subscribe(.number) { me, _ in try await me.upload() }
    center.tasks(for: .number).add("upload", timeout: .seconds(9), owner: self) { me, _ in
      try await me.upload()
    }
  }

  func upload() async throws {}
}

@MainActor final class Screen: PubSubParticipant, PlayerDelegate {
  let notifyCenter = NotifyCenter()
  var calls = 0

  func load() async throws {}

  /// They would not, had an async overload been picked.
  func synchronousHandlersRunInThePost() async throws {
    let center = notifyCenter
    let tokens = [
      center.observe(.number) { _ in self.calls += 1 }, center.observe(.ping) { self.calls += 1 },
    ]
    center.observe(.number, owner: self) { me, _ in me.calls += 1 }
    center.observe(.init(name: "number"), owner: self) { (me, _: Int) in me.calls += 1 }
    subscribe("number") { me, _ in me.calls += 1 }
    subscribeOnce(.ping) { me, _ in me.calls += 1 }
    center.tasks(for: .number).add("count") { _ in self.calls += 1 }
    publish(.init(name: "number"), 1)
    center.post(.ping)
    precondition(calls == 7)

    Task { center.post(.ping) }
    try await center.next(.ping) { true }
    await center.flush()
    let name = Notification.Name("block")
    center.removeObserver(center.addObserver(forName: name, object: nil, queue: .main) { _ in })
    for token in tokens { token.cancel() }
  }

  func optionsAndWaitsCompile() async throws {
    let center = notifyCenter
    let (id, name) = (7, Notification.Name("legacy"))
    center.propagate(Trace.$id)
    center.observe(.number.filter { $0 == id }.latest, owner: self) { me, value in me.calls += value
    }
    center.observe(.ping.debounced(for: .milliseconds(300)).unique, owner: self) { me, _ in
      me.calls += 1
    }
    center.observe(.anyOf(.number.filter { $0 > 1 }, .ping, .named(name)), owner: self) {
      me,
      event in
      me.calls += event.name.count
    }
    center.observe(.anyOf("number", "ping").filter(\.name.isEmpty), owner: self) { _, _ in }
    center.observe(.number, owner: self) { me, _ in try await me.load() }
    center.observe(.ping) { try await self.load() }.cancel()
    subscribeOnce(.number.latest) { me, _ in try await me.load() }
    center.observe(.selected, owner: Episode()) { me, episode in print(me === episode) }
    subscribe(.selected) { me, _ in me.calls += 1 }
    publish(.selected, Episode())
    center.observerList(for: PlayerDelegate.self).add(self)
    center.tasks(for: .ping).add("load", timeout: .seconds(10)) { try await self.load() }
    center.tasks(for: .ping).cancelPendingRuns()

    let recording = center.record(.number)
    let report = try await center.postAndWait(.number, id)
    let reply = try await center.next(
      .number,
      timeout: .seconds(60),
      after: { center.post(.number, 8) }
    )
    try await center.waitUntilIdle(timeout: .seconds(60))
    precondition(report.failures.isEmpty && recording.values == [id, reply])
  }

  func calmScreensCompile() async throws {
    let (center, id) = (notifyCenter, 7)
    let token = center.observe(
      .progress.throttled(for: .milliseconds(100)).per(\.episodeID),
      owner: self
    ) {
      (self, step) in self.calls += step.episodeID
    }
    center.observe(.progress.or(.progress).filter { $0.episodeID == id }.unique, owner: self) {
      _,
      _ in
    }
    center.observe(
      .selected.or(.played).filter { [weak self] in $0.id == self?.calls }.latest.per(\.id),
      owner: self
    ) {
      (self, _) in try await self.load()
    }
    center.observe(.reload, owner: self) { (self, _) in self.calls += 1 }
    subscribe(.reload) { (self, _) in self.calls += 1 }
    let tracings = [
      center.trace(.all) { _ in }, center.trace(.selected) { _ in }, center.trace("never posted"),
    ]
    center.pause(self)
    center.post(.progress, Step(episodeID: 10))
    publish(.reload)
    token.flush()
    precondition(calls == 10)
    center.resume(self)
    precondition(calls == 12)
    let recording = center.record(.selected.filter(\.isStarred))
    try await center.postAndWait(.selected, Episode())
    try await center.postAndWait(.reload)
    precondition(recording.values.count == 1 && tracings.allSatisfy(\.isActive))
  }
}

@MainActor final class Header {
  var count = 0

  init(_ center: NotifyCenter) {
    center.observe(.number, owner: self) { (self, value) in self.count = value }
    center.observe(.number, owner: self) { (self, _) in await Task { self.count += 1 }.value }
  }
}

let center = NotifyCenter()
weak let header = { Header(center) }()
precondition(header == nil, "A parameter named self captures nothing.")
try await Screen().synchronousHandlersRunInThePost()
try await Screen().optionsAndWaitsCompile()
try await Screen().calmScreensCompile()
print("Overloads works")
