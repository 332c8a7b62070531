/// The center's own observers of a post that picks them beforehand. It has a use of each, as a borrowed list
/// has, so one that is replaced meanwhile still gets the post.
final class Audience {
  /// In call order.
  let registrations: [Registration]

  fileprivate init(of key: TopicKey, from senders: Set<SenderKey>, in registry: Registry) {
    var picked: [Registration] = []
    for sender in senders.union([.none]) {
      for key in [key, .all] {
        var list: BorrowedList<Registration> = registry.borrow(key, from: sender)
        _ = list.advance {
          if $0.role.isOwnObserver, $0.beginUse() { picked.append($0) }
          return true
        }
      }
    }
    registrations = picked.sorted { $0.precedes($1) }
  }

  deinit { for registration in registrations { registration.endUse() } }
}

extension Registry {
  /// The observers of `key` and of `.all`, for any sender or one of these.
  func audience(of key: TopicKey, from senders: Set<SenderKey>) -> Audience {
    readMissingNoMove { Audience(of: key, from: senders, in: self) }
  }
}
