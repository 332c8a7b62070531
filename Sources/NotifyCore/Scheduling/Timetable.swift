import Dispatch

/// One lane's compartments that wait for a time, with one alarm for the first. It is part of the lane's `Line`.
struct Timetable {
  typealias Entry = (mailbox: Mailbox, compartment: Compartment)

  private var booked: LazyHeap<(entry: Entry, booking: Compartment.Booking)> = .init {
    $0.entry.compartment.booking == $0.booking
  }
  private var bookingCount: UInt64 = 0
  private var alarm: (deadline: UInt64, token: AnyObject)?
  private var isListed: Bool = false

  var entries: [Entry] { booked.members.map(\.element.entry) }

  /// In place of the booking that it may have. Call `updateAlarm` before unlocking.
  mutating func book(_ compartment: Compartment, of mailbox: Mailbox, at deadline: UInt64) {
    guard compartment.booking?.deadline != deadline else { return }
    bookingCount += 1
    let booking: Compartment.Booking = .init(deadline: deadline, number: bookingCount)
    compartment.booking = booking
    booked.insert(((mailbox, compartment), booking), at: deadline)
  }

  mutating func takeEntries(dueBy time: UInt64) -> [Entry] {
    if let alarm, alarm.deadline <= time { self.alarm = nil }
    var due: [Entry] = []
    while let first = booked.first(), first.key <= time {
      first.element.entry.compartment.booking = nil
      due.append(first.element.entry)
    }
    return due
  }

  /// An alarm that is too early stays, so that a burst of posts sets only one.
  mutating func updateAlarm(of lane: Lane) {
    guard isListed || !booked.isEmpty else { return }
    guard let deadline = booked.first()?.key else {
      alarm = nil
      return setListed(false, lane)
    }
    setListed(true, lane)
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

  var now: UInt64 { clock.now.uptimeNanoseconds }

  func releaseAll() {
    for lane in lanes.withLock({ Array($0.values) }) { lane.releaseAllTimedCalls() }
  }
}
