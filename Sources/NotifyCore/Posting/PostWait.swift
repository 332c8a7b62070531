import Dispatch

/// One wait for a post. It listens from `init` until it is released.
final class PostWait<Payload: Sendable> {
  private let posts: AsyncStream<Payload>
  private let token: ObserverToken
  private let limit: (deadline: DispatchTime, error: any Error)?
  private var alarm: Alarm?
  /// With these alive, only the deadline or cancellation can end the stream.
  private let kept: (Dispatcher, AnyObject?)

  init(
    for topic: NotifyTopic<Payload>,
    _ options: ObserverOptions,
    in dispatcher: Dispatcher,
    _ timeLimit: TimeLimit?
  ) throws {
    try Task.checkCancellation()
    let feed: StreamFeed<Payload>
    (posts, feed) = StreamFeed.make(
      topic.buffering.capacity.map { .bufferingNewest($0) } ?? .unbounded,
      per: topic.buffering.keys
    )
    kept = (dispatcher, options.sender.object)
    limit = timeLimit.map { ($0.deadline, $0.error) }
    // A replay is in time whatever the deadline. A later post is not, even if the alarm is late.
    let deadline: AtomicCounter = .init(.max)
    token = dispatcher.listen(to: topic, options) {
      if DispatchTime.now().uptimeNanoseconds < deadline.value { return feed.offer($0) }
      feed.finish()
      return .kept()
    }
    // Refused, with a diagnostic: nothing will come.
    if !token.isActive { feed.finish() }
    guard let limit else { return }
    _ = deadline.update { _ in Int64(clamping: limit.deadline.uptimeNanoseconds) }
    if limit.deadline > .now() {
      // The closure may be the last to hold unread payloads.
      alarm = Alarm(at: limit.deadline, runsUserCode: true) { feed.finish() }
    } else {
      feed.finish()
    }
  }

  deinit { token.cancel() }

  nonisolated(nonsending) func first(where predicate: (Payload) -> Bool) async throws -> Payload {
    defer {
      token.cancel()
      alarm = nil
    }
    // Posts that came in time still count when the caller wakes late, but only for a moment more.
    var cutoff: DispatchTime = .distantFuture
    for await payload in posts {
      try Task.checkCancellation()
      if predicate(payload) { return payload }
      guard let limit, case let now = DispatchTime.now(), now >= limit.deadline else { continue }
      cutoff = min(cutoff, now + .milliseconds(20))
      if now >= cutoff { break }
    }
    guard let limit, !Task.isCancelled else { throw CancellationError() }
    throw limit.error
  }
}
