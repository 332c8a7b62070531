import Dispatch

/// One lane's timed calls, with one alarm for the first of them. It is part of the lane's `Line`.
struct Timetable {
  private var calls: LazyHeap<Call> = .init { $0.state == .timed }
  private var alarm: (deadline: UInt64, token: AnyObject)?
  private var isListed: Bool = false

  mutating func add(_ call: Call) {
    call.move(to: .timed)
    calls.insert(call, at: call.timing?.deadline ?? 0)
    setListed(true, call.lane)
  }

  mutating func takeFirst(dueBy time: UInt64) -> Call? {
    if let alarm, alarm.deadline <= time { self.alarm = nil }
    guard let first = calls.first(), first.key <= time else { return nil }
    calls.removeFirst()
    return first.element
  }

  /// An alarm that is too early stays, so that a burst of posts sets only one.
  mutating func updateAlarm(of lane: Lane) {
    guard isListed else { return }
    guard let deadline = calls.first()?.key else {
      alarm = nil
      return setListed(false, lane)
    }
    guard deadline < alarm?.deadline ?? .max else { return }
    let clock: any AlarmClock = lane.timers.clock
    let token: AnyObject = clock.alarm(at: DispatchTime(uptimeNanoseconds: deadline)) {
      lane.releaseTimedCalls(dueBy: max(deadline, clock.now.uptimeNanoseconds))
    }
    alarm = (deadline, token)
  }

  private mutating func setListed(_ isListed: Bool, _ lane: Lane) {
    guard isListed != self.isListed else { return }
    self.isListed = isListed
    lane.timers.lanes.withLock {
      if isListed {
        $0[ObjectIdentifier(lane)] = lane
      } else {
        $0.removeAndShrink(ObjectIdentifier(lane))
      }
    }
  }
}

/// A center's clock, and its lanes that have timed calls.
final class Timers: Sendable {
  let clock: any AlarmClock
  fileprivate let lanes: Locked<[ObjectIdentifier: Lane]> = .init([:])

  init(_ clock: any AlarmClock) { self.clock = clock }

  func releaseAll() {
    for lane in lanes.withLock({ Array($0.values) }) { lane.releaseTimedCalls(dueBy: .max) }
  }
}
