extension NotifyTopic: _ListeningTopic {
  /// This topic, with one more option.
  public func _adding(_ option: _ListeningOption) -> NotifyTopic { changingOptions(option.apply) }

  /// This topic, with only the payloads that `isIncluded` accepts.
  ///
  /// It runs on the posting thread, before every other option. What it rejects is not queued, and
  /// doesn't spend `once`.
  @_disfavoredOverload
  public func filter(
    _ isIncluded: @autoclosure @Sendable () -> @Sendable (Payload) -> Bool
  ) -> NotifyTopic {
    filter(_closure: isIncluded())
  }

  /// This topic, with `latest`, `buffered`, `debounced` and `throttled` applied to each key alone.
  ///
  /// ```swift
  /// center.observe(.progress.latest.per(\.episodeID), owner: self) { (self, step) in self.show(step) }
  /// ```
  ///
  /// `key` runs on the posting thread, after the filter. Nothing is kept for a key that has no call waiting
  /// and no interval running. Without one of those options, the observer is refused.
  @_disfavoredOverload
  public func per<Key: Hashable & Sendable>(
    _ key: @autoclosure @Sendable () -> @Sendable (Payload) -> Key
  ) -> NotifyTopic {
    per(_closure: key())
  }
}
