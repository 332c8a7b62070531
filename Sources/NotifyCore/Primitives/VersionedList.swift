// The writer's side of a topic's snapshots.
//
// Invariants, beside those in Snapshot.swift:
// - Used under the registry's lock. Changes reach readers together, at `publish`.
// - An observation with a seat is kept alive by the registry. When it gives the seat up, each
//   snapshot that has it and is still in use takes a reference. So its captures go at once, or
//   with the last post that could have called it.
// - Once its loans are settled, a retired snapshot can gain no reader but through a reference that
//   exists. If ours is the only one, it is out of use, and publishing it anew is to readers no
//   different from a new snapshot at a reused address.

import Synchronization

/// Builds the snapshots of one topic and sender.
struct VersionedList {
  private struct Retired {
    weak var snapshot: Snapshot?
  }

  private var buffer: SeatBuffer?
  private var first: UnsafeMutablePointer<Seat>?
  /// The seat that is filled next.
  private var end: UnsafeMutablePointer<Seat>?
  private var filledCount: Int = 0
  private(set) var count: Int = 0
  /// The last seat of each priority, highest priority first: where a newcomer is linked in.
  private var tails: [(priority: NotifyCenter.Priority, seat: UnsafeMutablePointer<Seat>)] = []
  /// Retired snapshots that a reader was still using.
  private var retired: [Retired] = []
  /// A retired snapshot of `buffer` that nobody uses, which saves the next change an allocation.
  private var spare: Snapshot?

  /// Seats `observation` behind all others of its priority.
  mutating func add(_ observation: Registration) {
    if filledCount == buffer?.capacity ?? 0 { compact(capacity: count + count / 2 + 1) }
    seat(observation)
    count += 1
  }

  /// Fills the next seat, for which there must be room.
  private mutating func seat(_ observation: Registration) {
    let rank: Int = rank(of: observation.priority)
    let isKnown: Bool = rank < tails.count && tails[rank].priority == observation.priority
    let previous: UnsafeMutablePointer<Seat>? =
      isKnown ? tails[rank].seat : rank > 0 ? tails[rank - 1].seat : nil

    let seat: UnsafeMutablePointer<Seat> = end.unsafelyUnwrapped
    let next: UnsafeMutablePointer<Seat>? =
      previous == nil ? first : previous?.pointee.next.load(ordering: .acquiring)
    seat.initialize(to: Seat(observation: .passUnretained(observation), next: Atomic(next)))
    if let previous {
      previous.pointee.next.store(seat, ordering: .releasing)
    } else {
      first = seat
    }

    if isKnown {
      tails[rank].seat = seat
    } else {
      tails.insert((observation.priority, seat), at: rank)
    }
    observation.seatIndex = UInt32(filledCount)
    filledCount += 1
    end = seat + 1
  }

  /// Leaves `observation` out of the snapshots from `version` on.
  mutating func remove(_ observation: Registration, at version: UInt64) {
    buffer?.seats[Int(observation.seatIndex)].leftAt.store(version, ordering: .relaxed)
    count -= 1
    if filledCount > 2 * count + 4 || count == 0 { compact(capacity: count + count / 2) }
  }

  /// Shows readers the changes so far, among them the removal of `removed`.
  mutating func publish(
    to cell: borrowing AtomicReference<Snapshot>,
    version: UInt64,
    removed: Registration?,
    aftermath: inout AfterUnlock
  ) {
    if spare == nil, let buffer { spare = Snapshot(buffer: buffer) }
    spare?.start = cursor(at: version)
    var old: Snapshot? = cell.exchange(spare.take())
    if isKnownUniquelyReferenced(&old) {
      // The check is relaxed. This orders what follows after the last reader's release.
      atomicMemoryFence(ordering: .acquiring)
      if old?.buffer === buffer { spare = consume old }
    } else if let old {
      retired.append(Retired(snapshot: old))
      aftermath.releaseLater(old)
    }
    if !retired.isEmpty { keepAliveForReaders(removed, aftermath: &aftermath) }
  }

  @inline(never)
  private mutating func keepAliveForReaders(_ removed: Registration?, aftermath: inout AfterUnlock)
  {
    retired.removeAll { entry in
      guard let snapshot = entry.snapshot else { return true }
      if let removed, removed.sequence <= snapshot.start.version {
        snapshot.keptAlive.append(removed)
      }
      aftermath.releaseLater(snapshot)
      return false
    }
  }

  /// The seated observations, in call order.
  var observations: [Registration] { cursor(at: .max - 1).collect() }

  private func cursor(at version: UInt64) -> SeatCursor {
    SeatCursor(seat: first, end: end, version: version)
  }

  /// How many of the priorities in `tails` are higher than `priority`.
  private func rank(of priority: NotifyCenter.Priority) -> Int {
    var range: Range<Int> = tails.indices
    while !range.isEmpty {
      let middle: Int = range.lowerBound + range.count / 2
      range =
        tails[middle].priority > priority
        ? middle + 1..<range.upperBound : range.lowerBound..<middle
    }
    return range.lowerBound
  }

  /// Moves the seated observations to a new buffer. Snapshots keep the old one.
  private mutating func compact(capacity: Int) {
    var old: SeatCursor = cursor(at: .max - 1)
    let oldBuffer: SeatBuffer? = buffer
    spare = nil
    (buffer, first, filledCount, tails) = (
      capacity > 0 ? SeatBuffer(capacity: capacity) : nil, nil, 0, []
    )
    end = buffer?.seats
    while let observation = old.next() { observation._withUnsafeGuaranteedRef { seat($0) } }
    _fixLifetime(oldBuffer)
  }
}
