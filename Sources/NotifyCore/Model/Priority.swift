extension NotifyCenter {
  /// An observer's place in the order of calls. Higher goes first, and any `Int` will do.
  public struct Priority: RawRepresentable, Hashable, Comparable, ExpressibleByIntegerLiteral,
    Sendable
  {
    /// Priority -100.
    public static let low: Priority = -100
    /// Priority 0, the default.
    public static let normal: Priority = 0
    /// Priority 100.
    public static let high: Priority = 100
    /// Priority 200.
    public static let veryHigh: Priority = 200

    /// The priority as a number.
    public let rawValue: Int

    /// Creates a priority from a number.
    public init(_ value: Int) { rawValue = value }

    /// Creates a priority from its ``rawValue``.
    public init(rawValue: Int) { self.init(rawValue) }

    /// Creates a priority from a literal, as in `priority: 150`.
    public init(integerLiteral value: Int) { self.init(value) }

    /// Whether `left` is the lower priority, and so called later.
    public static func < (left: Priority, right: Priority) -> Bool {
      left.rawValue < right.rawValue
    }
  }
}
