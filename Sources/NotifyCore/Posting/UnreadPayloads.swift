/// The payloads that a stream, a publisher or a recording has yet to hand out, in the order of their posts.
///
/// It runs none of the user's code, and so can be used under a lock: release what it returns after unlocking.
struct UnreadPayloads<Payload> {
  final class Entry: Queueable {
    fileprivate var payload: Payload?
    fileprivate var key: CanonicalKey?
    fileprivate var number: Int = 0

    /// It runs the function of a `per`.
    init(_ payload: Payload, _ keys: PayloadKeys?) {
      (self.payload, key) = (payload, keys?.key(of: payload))
    }

    var isQueued: Bool { payload != nil }
  }

  /// What has left the buffer. Its key goes with it.
  typealias Taken = (payload: Payload, key: CanonicalKey?)

  private struct Shelf {
    var newest: Deque<Entry> = .init()
    /// Whether an entry ahead of those stays.
    var hasSettled: Bool = false
    /// The last number when its entries began to wait, or one of them was last read.
    var waitingSince: Int
  }

  private var entries: LazyQueue<Entry> = .init()
  private var shelves: [CanonicalKey?: Shelf] = [:]
  private var (lastNumber, readThrough): (Int, Int) = (0, 0)

  var count: Int { entries.count }

  var payloads: [Payload] { entries.elements.compactMap(\.payload) }

  /// Returns the oldest of its key, if that had to go.
  mutating func append(_ entry: Entry, keepingNewest limit: Int) -> Taken? {
    lastNumber += 1
    entry.number = lastNumber
    entries.append(entry)
    var shelf: Shelf = shelves.removeValue(forKey: entry.key) ?? Shelf(waitingSince: lastNumber)
    defer { shelves[entry.key] = shelf }
    // Once a later payload has been read ahead of it, one stays. Or a busy key could starve.
    if !shelf.hasSettled, shelf.waitingSince < readThrough {
      shelf.hasSettled = shelf.newest.popFirst() != nil
    }
    return shelf.newest.append(entry, keepingNewest: limit).flatMap { take($0) }
  }

  mutating func popFirst() -> Taken? {
    guard let entry = entries.first, var shelf = shelves.removeValue(forKey: entry.key) else {
      return nil
    }
    if shelf.hasSettled { shelf.hasSettled = false } else { _ = shelf.newest.popFirst() }
    (shelf.waitingSince, readThrough) = (lastNumber, entry.number)
    if shelf.newest.isEmpty {
      shelves.removeAndShrink(entry.key)
    } else {
      shelves[entry.key] = shelf
    }
    return take(entry)
  }

  private mutating func take(_ entry: Entry) -> Taken? {
    defer { entries.noteExit() }
    return entry.payload.take().map { ($0, entry.key.take()) }
  }
}

/// `UnreadPayloads` with a lock of its own, and a topic's limit.
final class PayloadBuffer<Payload: Sendable>: Sendable {
  private let unread: Locked<UnreadPayloads<Payload>> = .init(UnreadPayloads())
  private let capacity: Int
  private let keys: PayloadKeys?

  init(_ buffering: Buffering) {
    (capacity, keys) = (
      buffering.capacity ?? .max, buffering.capacity == nil ? nil : buffering.keys
    )
  }

  var payloads: [Payload] { unread.withLock { $0.payloads } }

  /// Returns how many are unread, or nil if this has pushed another out.
  func append(_ payload: Payload) -> Int? {
    let entry: UnreadPayloads<Payload>.Entry = .init(payload, keys)
    let (dropped, count): (UnreadPayloads<Payload>.Taken?, Int) = unread.withLock {
      ($0.append(entry, keepingNewest: capacity), $0.count)
    }
    return dropped == nil ? count : nil
  }

  func popFirst() -> Payload? { unread.withLock { $0.popFirst() }?.payload }
}
