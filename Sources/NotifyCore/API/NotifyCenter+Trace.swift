extension NotifyCenter {
  /// Reports who makes each post to `topic`, and what becomes of it at each observer, for as long as the
  /// returned token lives.
  ///
  /// ```swift
  /// let tracing = center.trace(.didLogin)
  /// let logging = center.trace(.all) { entry in logger.debug("\(entry)") }
  /// ```
  ///
  /// It never shows a payload, and is not an observer. It goes by the topic's name, and ignores its options.
  ///
  /// - Parameters:
  ///   - topic: What to trace, which may be ``NotifyTopic/all``.
  ///   - fileID: The file that a diagnostic shows.
  ///   - line: The line that a diagnostic shows.
  ///   - handler: Gets an entry on the posting thread, when the post has come to all its observers, and a later
  ///     one wherever a waiting call is dropped or fails. Its own posts are not traced. By default it prints.
  /// - Returns: The trace's owner. Keep it.
  @_disfavoredOverload
  public func trace<Payload>(
    _ topic: NotifyTopic<Payload>,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    handler: @autoclosure @Sendable () -> @Sendable (TraceEntry) -> Void = { print($0) }
      as @Sendable (TraceEntry) -> Void
  ) -> ObserverToken {
    dispatcher.addTracer(of: topic, at: SourceLocation(fileID, line), handler())
  }

  /// Reports what becomes of each post to a main-actor topic, for as long as the returned token lives.
  @_disfavoredOverload
  public func trace<Payload>(
    _ topic: MainActorTopic<Payload>,
    fileID: StaticString = #fileID,
    line: UInt = #line,
    handler: @autoclosure @Sendable () -> @Sendable (TraceEntry) -> Void = { print($0) }
      as @Sendable (TraceEntry) -> Void
  ) -> ObserverToken {
    dispatcher.addTracer(of: topic.topic, at: SourceLocation(fileID, line), handler())
  }
}
