/// The registrations that end with one object. Many objects have just one, which takes no allocation.
enum OwnedRegistrations {
  /// Those that have been removed stay until they are half of it.
  final class List {
    fileprivate var entries: [Registration]
    fileprivate var count: Int = 2

    fileprivate init(_ first: Registration, _ second: Registration) { entries = [first, second] }
  }

  case none
  case one(Registration)
  case many(List)

  var count: Int {
    switch self {
    case .none: 0
    case .one: 1
    case .many(let list): list.count
    }
  }

  var all: [Registration] {
    switch self {
    case .none: []
    case .one(let only): [only]
    case .many(let list): list.entries.filter { !$0.isRemoved }
    }
  }

  mutating func add(_ registration: Registration) {
    switch self {
    case .none: self = .one(registration)
    case .one(let first): self = .many(List(first, registration))
    case .many(let list):
      list.entries.append(registration)
      list.count += 1
    }
  }

  /// Notes that one of them has been removed.
  mutating func noteRemoval() {
    assert(count > 0, "A registration was removed twice.")
    guard case .many(let list) = self, list.count > 1 else {
      self = .none
      return
    }
    list.count -= 1
    if 2 * list.count < list.entries.count { list.entries = all }
  }
}
