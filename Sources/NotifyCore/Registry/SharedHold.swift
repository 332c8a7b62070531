/// One center's share in the reference by which an object of the main actor's is held elsewhere.
///
/// All calls, in all centers, use the same reference, so that it shows when the program has let go. Or each call
/// would keep a released owner alive for the next.
final class SharedHold: Sendable {
  /// By object. The hold keeps that alive, so its address is not reused.
  private static let holds: Locked<[SenderKey: (hold: MainActorHold, shareCount: Int)]> = .init([:])

  let hold: MainActorHold
  private let address: SenderKey
  private let leaseCount: AtomicCounter = .init()
  private let isEndQueued: AtomicFlag = .init(false)

  init(_ object: AnyObject) {
    let address: SenderKey = .init(object)
    self.address = address
    hold = Self.holds.withLock { holds in
      let (hold, count): (MainActorHold, Int) = holds[address] ?? (MainActorHold(object), 0)
      holds[address] = (hold, count + 1)
      return hold
    }
  }

  /// Its own `hold` outlasts the lock, so the object is not freed under that.
  deinit {
    Self.holds.withLock { holds in
      holds[address]?.shareCount -= 1
      if holds[address]?.shareCount == 0 { holds.removeAndShrink(address) }
    }
  }

  func beginLease() { leaseCount.add(1) }

  /// Returns whether the caller must ask the main actor to end the hold.
  func endLease() -> Bool { leaseCount.add(-1) == 0 && isEndQueued.set(true) }

  /// Returns whether the main actor may end the hold now. If not, the last lease asks again.
  func noteEndAttempt() -> Bool {
    isEndQueued.set(false)
    return leaseCount.value == 0
  }
}
