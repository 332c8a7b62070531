/// Where diagnostics go.
protocol Reporter: AnyObject, Sendable {
  func report(_ kind: NotifyCenter.Diagnostic.Kind, _ key: TopicKey?, _ message: String)
}

extension Reporter {
  /// Whether `object` allows a weak reference. If it doesn't, this reports it.
  func canHoldWeakly(
    _ object: AnyObject?,
    as role: StaticString,
    _ key: TopicKey,
    _ location: SourceLocation
  ) -> Bool {
    guard let object, surviving(object) == nil else { return true }
    report(
      .invalidArgument,
      key,
      """
      The \(type(of: object)) at \(location) can't be \(role), because it allows no weak reference. \
      It may be in its deinit. Pass an object that is alive.
      """
    )
    return false
  }
}
