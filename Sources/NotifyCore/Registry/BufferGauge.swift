/// How many waiting calls or unread payloads make a backlog.
var backlogThreshold: Int { 10_000 }

/// Watches the buffer of a listener that has its own, such as a stream.
final class BufferGauge: Sendable {
  /// What became of one payload.
  enum Intake {
    /// With how many now wait, if they can pile up unseen.
    case kept(unread: Int? = nil)
    /// It has been dropped, or has pushed another out.
    case overflowed
  }

  let droppedCount: AtomicCounter = .init()
  private let key: TopicKey
  private let location: SourceLocation
  private let isReported: AtomicFlag = .init(false)

  init(_ key: TopicKey, at location: SourceLocation) { (self.key, self.location) = (key, location) }

  /// Reports a backlog, and then not again until the reader has caught up.
  func note(_ intake: Intake, reporter: @autoclosure () -> (any Reporter)?) {
    guard case .kept(let unread) = intake else {
      _ = droppedCount.add(1)
      return
    }
    guard let unread else { return }
    if unread <= 1 { isReported.set(false) }
    guard unread >= backlogThreshold, isReported.set(true) else { return }
    reporter()?.report(
      .backlog,
      key,
      """
      \(backlogThreshold) posts are unread in the stream at \(location). Read it or release it, or bound \
      it with .latest or .buffered(newest:).
      """
    )
  }
}
