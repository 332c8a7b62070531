extension NotifyCenter {
  /// Posts a diagnostic, or writes it to standard error if it would reach nobody or could loop.
  @inline(never)
  package func report(_ kind: Diagnostic.Kind, _ key: TopicKey?, _ message: String) {
    if reportsToDefaultCenter { return Self.default.report(kind, key, message) }
    let diagnostic: Diagnostic = .init(
      kind: kind,
      topicName: key?.displayName,
      message: message
    )
    let topic: TopicKey = NotifyTopic.diagnostics.key
    let thread: CurrentThread = .current
    guard !thread.pointee.isDeliveringDiagnostic, JobQueue.topicOfCurrentJob(in: self) != topic,
      unfilteredObservations(of: topic).contains(where: \.isLive)
    else { return StandardErrorLog.shared.write(diagnostic.description) }

    // Not counted as a level of posting: a cycle must be reported while posts are refused.
    whileDeliveringDiagnostic {
      deliver(diagnostic, to: topic, PostOptions(reachesWildcards: false), on: thread)
    }
    registry.doChores()
  }
}

/// Runs `body` so that the diagnostics it raises go to standard error.
func whileDeliveringDiagnostic(_ body: () -> Void) {
  let thread: CurrentThread = .current
  let wasDelivering: Bool = thread.pointee.isDeliveringDiagnostic
  thread.pointee.isDeliveringDiagnostic = true
  body()
  thread.pointee.isDeliveringDiagnostic = wasDelivering
}
