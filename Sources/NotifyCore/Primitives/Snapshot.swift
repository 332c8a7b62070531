// The observers of one topic at one moment.
//
// Successive snapshots share an append-only `SeatBuffer`, so that a change costs constant time.
// Each is still an unchanging view: it has the seats that were filled, and not yet given up, when
// it was made.
//
// Invariants:
// - A seat is filled once. Afterwards only `next` and `leftAt` change.
// - The seats form one list in call order. Inserting changes one `next`, and never reorders or
//   unlinks, so from any snapshot's first seat the list passes all of that snapshot's seats.
// - A seat does not own its observation. `VersionedList` keeps an observation alive for as long as
//   a snapshot that has it is alive, and a cursor yields no other.
// - `next` is stored with release and loaded with acquire, which publishes the seat behind it.
// - `leftAt` is relaxed. It is stored before the first snapshot without the seat is published, so
//   readers of that and later ones see it. To readers of earlier ones, both values mean "present".

import Synchronization

/// An observation's place in a list.
struct Seat: ~Copyable {
  let observation: Unmanaged<Registration>
  let next: Atomic<UnsafeMutablePointer<Seat>?>
  /// The first version that no longer has this seat.
  let leftAt: Atomic<UInt64> = .init(.max)
}

/// Room for seats, freed with the last snapshot that uses it.
final class SeatBuffer {
  let seats: UnsafeMutablePointer<Seat>
  let capacity: Int

  init(capacity: Int) {
    self.capacity = capacity
    seats = .allocate(capacity: capacity)
  }

  deinit { seats.deallocate() }
}

/// An unchanging list of observations, in call order.
final class Snapshot {
  /// Written only while no reader has the snapshot, and before it is published.
  @exclusivity(unchecked) var start: SeatCursor = .empty
  let buffer: SeatBuffer
  /// Ended observations that this snapshot still has. Writers append; readers never look.
  @exclusivity(unchecked) var keptAlive: [Registration] = []

  init(buffer: SeatBuffer) { self.buffer = buffer }
}

/// A position in a snapshot, valid while the snapshot is borrowed.
struct SeatCursor {
  var seat: UnsafeMutablePointer<Seat>?
  /// Seats from here on were filled after the snapshot was made.
  let end: UnsafeMutablePointer<Seat>?
  let version: UInt64

  static var empty: SeatCursor { SeatCursor(seat: nil, end: nil, version: 0) }

  /// The next observation, without stepping past it.
  @inline(__always)
  mutating func peek() -> Unmanaged<Registration>? {
    while let seat {
      if seat < end.unsafelyUnwrapped, seat.pointee.leftAt.load(ordering: .relaxed) > version {
        return seat.pointee.observation
      }
      advance()
    }
    return nil
  }

  @inline(__always)
  mutating func next() -> Unmanaged<Registration>? {
    guard let observation = peek() else { return nil }
    advance()
    return observation
  }

  /// The remaining observations, retained.
  consuming func collect() -> [Registration] {
    var observations: [Registration] = []
    while let observation = next() { observations.append(observation.takeUnretainedValue()) }
    return observations
  }

  /// Steps past the observation that `peek` returned.
  @inline(__always)
  mutating func advance() {
    seat = seat.unsafelyUnwrapped.pointee.next.load(ordering: .acquiring)
  }
}
