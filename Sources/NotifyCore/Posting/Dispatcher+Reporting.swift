extension Dispatcher: Reporter {
  var hasObserverOfDiagnostics: Bool {
    registry.registrations(of: NotifyTopic.diagnostics.key).contains {
      $0.role != .tracer && $0.isLive
    }
  }

  /// Posts a diagnostic, or writes it to standard error if it would reach nobody or could loop.
  @inline(never)
  func report(_ kind: NotifyCenter.Diagnostic.Kind, _ key: TopicKey?, _ message: String) {
    let diagnostic: NotifyCenter.Diagnostic = .init(
      kind: kind,
      topicName: key?.displayName,
      message: message
    )
    let topic: TopicKey = NotifyTopic.diagnostics.key
    guard !DiagnosticDelivery.isUnderWay, Call.current?.context.key != topic,
      hasObserverOfDiagnostics
    else { return StandardErrorLog.shared.write(diagnostic.description) }

    // Not counted as a level of posting: a cycle must be reported while posts are refused.
    DiagnosticDelivery.perform {
      deliver(diagnostic, to: topic, PostOptions(reachesWildcards: false), on: .current)
    }
  }
}

/// Marks a thread on which a diagnostic is being delivered.
final class DiagnosticDelivery {
  private static let current: ThreadLocal<DiagnosticDelivery> = .init()

  static var isUnderWay: Bool { current.value != nil }

  /// Runs `body` so that the diagnostics it raises go to standard error.
  static func perform(_ body: () -> Void) { current.withValue(DiagnosticDelivery(), body) }
}
