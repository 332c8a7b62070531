extension NotifyCenter {
  /// The error of a wait, or of a task, whose time is up.
  @available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
  public struct TimeoutError: Error, Hashable, CustomStringConvertible {
    enum Subject: Hashable {
      case post
      case delivery
      case task(String)
      case idleness
    }

    /// The topic that was waited for, or whose task ran. Empty for a wait on the whole center.
    public let topicName: String
    /// How long it was allowed to take.
    public let timeout: Duration
    fileprivate let subject: Subject

    /// A sentence with what was late, and the timeout.
    public var description: String {
      switch subject {
      case .post: "No matching post to \"\(topicName)\" came within \(timeout)."
      case .delivery: "A post to \"\(topicName)\" was not handled within \(timeout)."
      case .task(let name): "Task \"\(name)\" of \"\(topicName)\" took longer than \(timeout)."
      case .idleness: "The center was not idle within \(timeout)."
      }
    }
  }
}

@available(macOS 13, iOS 16, tvOS 16, watchOS 9, *)
extension TimeLimit {
  init(
    _ timeout: Duration,
    topicName: String,
    waitingFor subject: NotifyCenter.TimeoutError.Subject
  ) {
    self.init(
      interval: Interval(timeout),
      error: NotifyCenter.TimeoutError(topicName: topicName, timeout: timeout, subject: subject)
    )
  }
}
