/// Owns a registry's observations, and hands out the mortal ones in turn to be checked.
struct Roster {
  private var mortals: [Registration] = []
  private var others: [Registration] = []
  private var sweepPosition: Int = 0

  var all: [Registration] { mortals + others }

  var hasMortals: Bool { !mortals.isEmpty }

  func contains(_ observation: Registration) -> Bool { observation.rosterIndex != .max }

  mutating func insert(_ observation: Registration) {
    withList(of: observation) { list in
      observation.rosterIndex = UInt32(list.count)
      list.append(observation)
    }
  }

  /// Returns the roster's reference.
  mutating func remove(_ observation: Registration) -> Registration {
    withList(of: observation) { list in
      var removed: Registration = list.removeLastAndShrink()
      if removed !== observation {
        removed.rosterIndex = observation.rosterIndex
        swap(&removed, &list[Int(observation.rosterIndex)])
      }
      removed.rosterIndex = .max
      return removed
    }
  }

  /// Walks backwards, so that a removal moves in an entry that has had its turn.
  mutating func nextMortal() -> Registration? {
    guard hasMortals else { return nil }
    sweepPosition = (sweepPosition > 0 ? min(sweepPosition, mortals.count) : mortals.count) - 1
    return mortals[sweepPosition]
  }

  @inline(__always)
  private mutating func withList<Result>(
    of observation: Registration,
    _ body: (inout [Registration]) -> Result
  ) -> Result {
    observation.isMortal ? body(&mortals) : body(&others)
  }
}
