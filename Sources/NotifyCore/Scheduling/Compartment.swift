/// The calls in a mailbox that may replace each other: those of one key, or all if there are no keys.
///
/// It is used under its lane's lock.
final class Compartment {
  /// Its place in the timetable. That entry is void once the compartment has another, or none.
  struct Booking: Equatable {
    let deadline: UInt64
    let number: UInt64
  }

  let isKeyed: Bool
  /// Nil once the mailbox has forgotten it.
  var key: CanonicalKey?
  var isForgotten: Bool = false
  /// The call that waits for a time.
  var timed: Call?
  /// Those that wait for no time, and may still be replaced.
  var newest: Deque<Call> = .init()
  /// How many wait ahead of those, and stay.
  var settledCount: Int = 0
  /// The lane's last place when its calls began to wait, or when one of them last started.
  var waitingSince: UInt64 = 0
  /// When a throttle lets its next call go.
  var endOfInterval: UInt64 = 0
  var booking: Booking?
  /// That of its newest sticky value, if it keeps their order itself.
  var stickyVersion: Int64 = 0

  init(for key: CanonicalKey?) { (self.key, isKeyed) = (key, key != nil) }

  var hasWaitingCalls: Bool { settledCount > 0 || !newest.isEmpty }

  /// Lets nothing replace the calls that wait now.
  func settle() {
    settledCount += newest.count
    newest = .init()
  }
}
