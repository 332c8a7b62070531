extension NotifyCenter {
  /// What a trace has to say of one post: who made it, and what became of it at each observer.
  ///
  /// A call that had to wait, and is then dropped or fails, gets a later entry with the same number.
  public struct TraceEntry: Sendable, Hashable, CustomStringConvertible {
    /// The name that the post was made under.
    public let topicName: String
    /// A line for the post, and one for each observer. It is for people, and its form may change.
    public let description: String
  }
}
