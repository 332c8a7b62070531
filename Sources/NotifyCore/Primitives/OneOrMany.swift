/// An object that knows whether it has left its collections.
protocol Removable: AnyObject {
  var isRemoved: Bool { get }
}

/// A collection that often has just one element, which takes no allocation. Removal needs no search.
struct OneOrMany<Element: Removable>: ~Copyable {
  /// Those that have been removed stay until they are most of it.
  private typealias List = Cell<(entries: [Element], count: Int)>

  /// The only element, or a list. An enum would retain them at each look.
  private var stored: StoredReference<AnyObject> = .init()

  var count: Int { withList { $0.value.count } ?? (stored.isEmpty ? 0 : 1) }

  var all: [Element] {
    withList { list in
      if list.value.count < list.value.entries.count {
        list.value.entries.removeAll { $0.isRemoved }
      }
      return list.value.entries
    } ?? (stored.value as? Element).map { [$0] } ?? []
  }

  mutating func add(_ element: Element) {
    guard !stored.isEmpty else {
      stored = .init(element)
      return
    }
    let didAppend: Void? = withList { list in
      list.value.entries.append(element)
      list.value.count += 1
    }
    guard didAppend == nil, let first = stored.take() as? Element else { return }
    var entries: [Element] = []
    entries.reserveCapacity(6)
    entries.append(first)
    entries.append(element)
    stored = .init(List((entries, 2)))
  }

  /// Notes that one of them has been removed, and returns whether that was the last.
  mutating func noteRemoval() -> Bool {
    assert(count > 0, "An element was removed twice.")
    let remaining: Int? = withList { list in
      list.value.count -= 1
      if 2 * list.value.count + 8 < list.value.entries.count {
        list.value.entries = list.value.entries.filter { !$0.isRemoved }
      }
      return list.value.count
    }
    guard remaining ?? 0 == 0 else { return false }
    stored = .init()
    return true
  }

  @inline(__always)
  private func withList<Result>(_ body: (List) -> Result) -> Result? {
    stored.ifSome { ifSome($0, as: List.self, keptBy: $0, body) } ?? nil
  }
}
