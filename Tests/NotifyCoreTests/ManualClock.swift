import Foundation
import TestSupport

@testable import NotifyCore

/// A clock that moves only when told to.
final class ManualClock: AlarmClock {
  private final class Token: Sendable {}

  private struct Pending {
    let deadline: DispatchTime
    weak var token: Token?
    let fire: @Sendable () -> Void
  }

  private let times = Log<DispatchTime>()
  private let pending = Log<Pending>()

  init() { times.add(DispatchTime(uptimeNanoseconds: 1_000_000_000)) }

  var now: DispatchTime { times.values.last ?? .distantFuture }

  func alarm(
    at deadline: DispatchTime,
    _ fire: @escaping @Sendable () -> Void
  ) -> AnyObject {
    let token = Token()
    pending.add(Pending(deadline: deadline, token: token, fire: fire))
    return token
  }

  func advance(milliseconds: Int) {
    times.add(now + .milliseconds(milliseconds))
    for alarm in pending.take() where alarm.token != nil {
      if alarm.deadline <= now { alarm.fire() } else { pending.add(alarm) }
    }
  }
}

extension NotifyCenter {
  convenience init(clock: ManualClock) { self.init(Dispatcher(scheduler: Scheduler(clock: clock))) }
}
