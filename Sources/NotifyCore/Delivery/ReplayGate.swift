/// How a post relates to its topic's kept value.
struct StickyMark {
  /// Zero unless the post is sticky.
  var version: Int64 = 0
  /// Whether a gate is delivering it, after the fact.
  var isReplay: Bool = false
}

/// Keeps posts from overtaking, or repeating, the replay of a sticky value to a new observer.
///
/// The gate is shut from before the observer is added until its replay is over. Posts from other
/// threads can't wait for that, so they leave their event for the replaying thread to deliver.
///
/// Unchecked: `replayingThread` is only compared.
final class ReplayGate: @unchecked Sendable {
  private struct Missed {
    let event: NotifyEvent
    let version: Int64
  }

  private let replayingThread: CurrentThread = .current
  private let missed: Inbox<Missed> = .init(isBusy: true)
  private let replayedVersion: AtomicCounter = .init()
  private let newestCalledVersion: AtomicCounter = .init()

  /// Whether the observer should hear this post now.
  func admits(_ post: inout Post) -> Bool {
    let mark: StickyMark = post.sticky
    if missed.isBusy, replayingThread != .current,
      missed.pushIfBusy(Missed(event: post.event, version: mark.version))
    {
      return false
    }
    return mark.isReplay || mark.version == 0 || mark.version > replayedVersion.value
  }

  /// Notes a call that is about to run, and returns whether it should. A replay is dropped once
  /// the observer has had that value or a newer one, as from a nested post while it was waiting.
  func recordCall(_ mark: StickyMark) -> Bool {
    mark.version == 0 || newestCalledVersion.raise(to: mark.version) || !mark.isReplay
  }

  /// Delivers the last value, then what was posted meanwhile, and opens the gate.
  ///
  /// The observer was added before this reads the value, and a post stores its value before it
  /// looks for observers. So each value comes one way or the other, and its version shows if both.
  func replay(_ key: TopicKey, to observation: Registration, in center: NotifyCenter) {
    func deliver(_ event: NotifyEvent, version: Int64) {
      let envelope: PostOptions = .init(sticky: StickyMark(version: version, isReplay: true))
      center.asPost(to: key) { _ in
        withUnsafePointer(to: event) { event in
          var post: Post = .init(event, to: key, envelope, in: center)
          observation.receive(&post)
        }
      }
    }
    if let last = center.stickyValues.value(of: key) {
      replayedVersion.add(last.version)
      deliver(last.event, version: last.version)
    }
    while !missed.becomeIdleIfEmpty() {
      for post in missed.takeAll().reversed() { deliver(post.event, version: post.version) }
    }
  }
}
