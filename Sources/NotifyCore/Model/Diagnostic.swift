extension NotifyCenter {
  /// A report of misuse, posted to ``NotifyTopic/diagnostics``.
  public struct Diagnostic: Sendable, Hashable, CustomStringConvertible {
    /// What went wrong. Later versions may add kinds.
    public struct Kind: Sendable, Hashable, CustomStringConvertible {
      /// A typed observer was skipped, because the post's data is of another type, or its message's
      /// `makeMessage` returned nil. A topic's decoder that returns nil is not reported.
      public static let payloadMismatch: Kind = .init(description: "payloadMismatch")
      /// Posts were nested without end, or 1,000 in a row were each made by a waiting call of the one
      /// before.
      public static let postCycle: Kind = .init(description: "postCycle")
      /// A priority task threw during a post.
      public static let taskFailed: Kind = .init(description: "taskFailed")
      /// A handler threw.
      public static let handlerFailed: Kind = .init(description: "handlerFailed")
      /// 10,000 calls or posts are waiting for one actor, queue, async handler, task list, paused owner or stream.
      public static let backlog: Kind = .init(description: "backlog")
      /// A task replaced one of the same name whose owner is another living object.
      public static let taskReplaced: Kind = .init(description: "taskReplaced")
      /// A queued call or a stream was given a `userInfo` with an object that its poster may still be changing.
      public static let sharedUserInfo: Kind = .init(description: "sharedUserInfo")
      /// The process has a second copy of this package, whose default center is another.
      public static let duplicatePackage: Kind = .init(description: "duplicatePackage")
      /// A call could not do what was asked.
      public static let invalidArgument: Kind = .init(description: "invalidArgument")

      /// The kind's name.
      public let description: String
    }

    /// What went wrong.
    public let kind: Kind
    /// The topic or protocol concerned. Empty if there is none.
    public let topicName: String
    /// What happened, and what to change.
    public let description: String

    init(kind: Kind, topicName: String?, message: String) {
      let longestQuote: Int = 200
      let quote: String? = topicName.map {
        $0.dropFirst(longestQuote).isEmpty ? $0 : $0.prefix(longestQuote) + "…"
      }
      self.kind = kind
      self.topicName = topicName ?? ""
      description = "\(kind)\(quote.map { " on \"\($0)\"" } ?? ""): \(message)"
    }
  }
}
