import Dispatch

/// The time that debouncing goes by. Tests supply their own.
protocol AlarmClock: Sendable {
  var now: DispatchTime { get }

  /// Calls `fire` at `deadline`, unless the result is released first.
  func alarm(
    at deadline: DispatchTime,
    _ fire: @escaping @Sendable () -> Void
  ) -> any AnyObject & Sendable
}

struct SystemClock: AlarmClock {
  var now: DispatchTime { .now() }

  func alarm(
    at deadline: DispatchTime,
    _ fire: @escaping @Sendable () -> Void
  ) -> any AnyObject & Sendable {
    Alarm(at: deadline, fire)
  }
}

/// Holds one observer's next call back from its lane until the posts have paused.
///
/// Only the first post of a burst takes a lock. The others move the deadline.
final class Debouncer: Sendable {
  /// A center's debouncers that hold a call.
  final class Group: Sendable {
    fileprivate let held: Locked<[ObjectIdentifier: Held]> = .init([:])
    fileprivate let clock: any AlarmClock

    init(clock: any AlarmClock) { self.clock = clock }

    /// Lets every held call go at once.
    func releaseAll() {
      let all: [Held] = held.withLock { held in
        defer { held = [:] }
        return Array(held.values)
      }
      for one in all { one.lane.enqueue(one.call) }
    }
  }

  fileprivate struct Held {
    let call: WaitingCall
    let lane: Lane
    var alarm: any AnyObject & Sendable
  }

  private let interval: Interval
  private let group: Group
  private let deadline: AtomicCounter = .init()

  init(_ interval: Interval, in group: Group) {
    self.interval = interval
    self.group = group
  }

  /// Notes a post, and holds its call if it has one. At most one is given at a time.
  func notePost(holding call: WaitingCall?, for lane: Lane) {
    let due: DispatchTime = interval.after(group.clock.now)
    _ = deadline.raise(to: Int64(clamping: due.uptimeNanoseconds))
    guard let call else { return }
    group.held.withLock { $0[id] = Held(call: call, lane: lane, alarm: alarm(at: due)) }
  }

  /// Lets the held call go, if there is one.
  func release() {
    let one: Held? = group.held.withLock { held in
      defer { held.removeAndShrink(id) }
      return held[id]
    }
    if let one { one.lane.enqueue(one.call) }
  }

  private var id: ObjectIdentifier { ObjectIdentifier(self) }

  private func alarm(at time: DispatchTime) -> any AnyObject & Sendable {
    group.clock.alarm(at: time) { [self] in
      let due: DispatchTime = .init(uptimeNanoseconds: UInt64(deadline.value))
      guard group.clock.now < due else { return release() }
      group.held.withLock { $0[id]?.alarm = alarm(at: due) }
    }
  }
}
