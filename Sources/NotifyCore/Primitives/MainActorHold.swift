// A strong reference that is given up on the main actor.
//
// Invariants: a hold owns one reference, and so does each address that waits for the main queue.
// They are plain words, so that no copy on the sending thread can turn out to be the last.

import Dispatch

/// Keeps an object alive, and never frees it off the main actor.
///
/// Whoever makes one lets go of their own references to the object first.
final class MainActorHold: Sendable {
  private let address: UInt64

  init(_ object: AnyObject) { address = Unmanaged.passRetained(object).word }

  static var isAnyWaiting: Bool { MainActorReleases.shared.incoming.isBusy }

  /// Whether an object lives only because a hold on it is waiting for the main queue. It can't tell
  /// for an Objective-C object, nor without waiting for a lock, and then says no.
  static func isAllThatKeeps(_ object: ObjectIdentifier) -> Bool {
    MainActorReleases.shared.hasOnlyReference(to: UInt64(UInt(bitPattern: object)))
  }

  deinit {
    if MainQueue.isCurrent { release(address) } else { MainActorReleases.shared.add(address) }
  }
}

private func release(_ address: UInt64) { Unmanaged<AnyObject>(word: address)?.release() }

/// The references that wait for the main queue: one for each object, so that they don't pile up
/// while the main thread is busy.
private final class MainActorReleases: Sendable {
  static let shared: MainActorReleases = .init()

  let incoming: Inbox<UInt64> = .init()
  private let isBlockQueued: AtomicFlag = .init(false)
  private let waiting: Locked<Set<UInt64>> = .init([])

  func add(_ address: UInt64) {
    let isFirst: Bool = incoming.push(address)
    waiting.withLockIfFree(merge)
    // Not left to a first thread that is slow: what this one does next may count on the block.
    guard isFirst || !isBlockQueued.value else { return }
    DispatchQueue.main.async { self.releaseAll() }
    isBlockQueued.set(true)
  }

  func hasOnlyReference(to address: UInt64) -> Bool {
    guard incoming.isBusy else { return false }
    let answer: Bool? = waiting.withLockIfFree { waiting in
      merge(into: &waiting)
      guard waiting.contains(address) else { return false }
      // The set's own reference, viewed in place. Loading it would make a second, and so would
      // opening an existential that is not optional.
      var bits: UInt = .init(address)
      return withUnsafeMutablePointer(to: &bits) {
        $0.withMemoryRebound(to: AnyObject?.self, capacity: 1) {
          isKnownUniquelyReferenced(&$0.pointee)
        }
      }
    }
    return answer ?? false
  }

  /// A duplicate is never the last reference, so it may be released under the lock.
  private func merge(into waiting: inout Set<UInt64>) {
    for address in incoming.takeAll() where !waiting.insert(address).inserted { release(address) }
  }

  private func releaseAll() {
    let addresses: Set<UInt64> = waiting.withLock { waiting in
      guard incoming.isBusy else { return [] }
      isBlockQueued.set(false)
      repeat { merge(into: &waiting) } while !incoming.becomeIdleIfEmpty()
      defer { waiting = [] }
      return waiting
    }
    for address in addresses { release(address) }
  }
}
