/// How many calls may wait, and when they start.
struct Buffering: Sendable, Equatable {
  /// Nil is no limit.
  var capacity: Int?
  var isLatest: Bool = false
  var debounce: Debounce?
  var throttle: Interval?
  /// With these, the rest applies to each key alone.
  var keys: PayloadKeys?

  var isTimed: Bool { debounce != nil || throttle != nil }

  var isNeverInline: Bool { isLatest || isTimed }

  var waitingCallLimit: Int? { isTimed ? 1 : capacity }

  var withoutKeys: Buffering {
    var buffering: Buffering = self
    buffering.keys = nil
    return buffering
  }

  var summary: [String?] {
    [
      debounce.map { _ in "debounced" }, throttle.map { _ in "throttled" },
      isTimed ? nil : isLatest ? "latest" : capacity.map { "buffers \($0)" },
      keys.map { _ in "per key" },
    ]
  }
}

struct Debounce: Sendable, Equatable {
  let pause: Interval
  /// From the first post that a call stands for.
  let maxWait: Interval
}
