/// The registrations that end with one object. Many objects have just one, which takes no allocation.
enum OwnedRegistrations {
  /// Those that have been removed stay until they are most of it.
  typealias List = Cell<(entries: [Registration], count: Int)>

  case none
  case one(Registration)
  case many(List)

  var count: Int {
    switch self {
    case .none: 0
    case .one: 1
    case .many(let list): list.value.count
    }
  }

  var all: [Registration] {
    switch self {
    case .none: return []
    case .one(let only): return [only]
    case .many(let list):
      if list.value.count < list.value.entries.count {
        list.value.entries.removeAll { $0.isRemoved }
      }
      return list.value.entries
    }
  }

  /// What it has become, if that is more than a change to its list.
  func adding(_ registration: Registration) -> OwnedRegistrations? {
    switch self {
    case .none: return .one(registration)
    case .one(let first):
      var entries: [Registration] = []
      entries.reserveCapacity(6)
      entries.append(first)
      entries.append(registration)
      return .many(List((entries, 2)))
    case .many(let list):
      list.value.entries.append(registration)
      list.value.count += 1
      return nil
    }
  }

  /// Notes that one of them has been removed, and returns whether that was the last.
  func noteRemoval() -> Bool {
    assert(count > 0, "A registration was removed twice.")
    guard case .many(let list) = self, list.value.count > 1 else { return true }
    list.value.count -= 1
    if 2 * list.value.count + 8 < list.value.entries.count {
      list.value.entries = list.value.entries.filter { !$0.isRemoved }
    }
    return false
  }
}
