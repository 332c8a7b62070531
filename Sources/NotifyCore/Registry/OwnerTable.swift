/// The objects with which a new registration will end. It keeps them alive while that is added.
struct Lifespan {
  var owner: AnyObject?
  var sender: AnyObject?
  /// Whether the handler runs on the main actor, or its owner is otherwise known to belong there.
  var isOfMainActor: Bool = false
}

/// A registry's `Owner` records, by address.
///
/// A dead object's record stays at its address until another object takes that. So an owner can
/// still remove its own registrations from its `deinit`.
struct OwnerTable {
  private var byAddress: [SenderKey: Owner] = [:]
  /// Dead objects' records whose address has been taken. Empty ones stay until they are half of all.
  private var displaced: [Owner] = []
  private(set) var counts: (unbound: Int, ofMainActor: Int) = (0, 0)

  var isEmpty: Bool { counts == (0, 0) }

  subscript(address: SenderKey) -> Owner? { byAddress[address] }

  func records(ofMainActor isBound: Bool) -> [Owner] {
    guard (isBound ? counts.ofMainActor : counts.unbound) > 0 else { return [] }
    return (byAddress.values + displaced).filter { $0.belongsToMainActor == isBound }
  }

  /// Gives `registration` the records of its owner and its sender.
  mutating func insert(_ registration: Registration, _ lifespan: Lifespan, isOnMainActor: Bool) {
    if let object = lifespan.owner {
      let binding: Owner.Binding =
        lifespan.isOfMainActor ? .mainActorHandler : isOnMainActor ? .addedOnMainActor : .none
      registration.storedOwner = StoredReference(record(of: object, binding))
      registration.owner?.registrations.add(registration)
    }
    if let object = lifespan.sender {
      // A stream captures nothing of the user's, and its end must not wait for the main queue.
      let isBound: Bool =
        lifespan.isOfMainActor || (isOnMainActor && !registration.traits.contains(.awaitsEnd))
      let sender: Owner = record(of: object, isBound ? .addedOnMainActor : .none)
      registration.links = Registration.Links(sender: sender)
      if sender !== registration.owner { sender.registrations.add(registration) }
    }
  }

  mutating func remove(_ registration: Registration) {
    if let owner = registration.owner { noteRemoval(from: owner) }
    if let sender = registration.sender, sender !== registration.owner { noteRemoval(from: sender) }
  }

  private mutating func record(of object: AnyObject, _ binding: Owner.Binding) -> Owner {
    let record: Owner
    if let known = byAddress[SenderKey(object)], known.isOfLivingObject {
      record = known
    } else {
      record = Owner(object)
      if let dead = byAddress.updateValue(record, forKey: record.address) { displaced.append(dead) }
      counts.unbound += 1
    }
    if !record.belongsToMainActor {
      guard binding != .none, !(object is any Actor) else { return record }
      counts = (counts.unbound - 1, counts.ofMainActor + 1)
    }
    record.bind(binding)
    return record
  }

  private mutating func noteRemoval(from record: Owner) {
    record.registrations.noteRemoval()
    guard record.registrations.count == 0 else { return }
    if record.belongsToMainActor { counts.ofMainActor -= 1 } else { counts.unbound -= 1 }
    if byAddress[record.address] === record { byAddress.removeAndShrink(record.address) }
    if displaced.count > 2 * (counts.unbound + counts.ofMainActor) {
      displaced = displaced.filter { $0.registrations.count > 0 }
    }
  }
}
