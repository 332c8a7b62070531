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
  /// Those that one kind of sweep may look at.
  private struct Records {
    var byAddress: [SenderKey: Owner] = [:]
    /// Dead objects' records whose address has been taken.
    var displaced: [ObjectIdentifier: Owner] = [:]

    var count: Int { byAddress.count + displaced.count }

    mutating func remove(_ record: Owner) {
      if byAddress[record.address] === record {
        byAddress.removeAndShrink(record.address)
      } else {
        displaced.removeAndShrink(ObjectIdentifier(record))
      }
    }

    mutating func displace(at address: SenderKey) {
      if let dead = byAddress.removeValue(forKey: address) {
        displaced[ObjectIdentifier(dead)] = dead
      }
    }
  }

  private var unbound: Records = .init()
  private var ofMainActor: Records = .init()
  /// False for a list with no center.
  var isSwept: Bool = false

  var counts: (unbound: Int, ofMainActor: Int) { (unbound.count, ofMainActor.count) }

  var isEmpty: Bool { counts == (0, 0) }

  subscript(address: SenderKey) -> Owner? {
    ofMainActor.byAddress[address] ?? unbound.byAddress[address]
  }

  func records(ofMainActor isBound: Bool) -> [Owner] {
    let records: Records = isBound ? ofMainActor : unbound
    return Array(records.byAddress.values) + records.displaced.values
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
      let sender: Owner = record(of: object, lifespan.isOfMainActor ? .addedOnMainActor : .none)
      registration.links = Registration.Links(sender: sender)
      if sender !== registration.owner { sender.registrations.add(registration) }
    }
  }

  mutating func remove(_ registration: Registration) {
    if let owner = registration.owner { noteRemoval(from: owner) }
    if let sender = registration.sender, sender !== registration.owner { noteRemoval(from: sender) }
  }

  /// One with a shared hold is left to a sweep, since a new record would take that for the program's.
  mutating func removeIfUnused(_ record: Owner) {
    guard record.registrations.count == 0, !(isSwept && record.hasSharedHold) else { return }
    if record.belongsToMainActor { ofMainActor.remove(record) } else { unbound.remove(record) }
  }

  private mutating func record(of object: AnyObject, _ binding: Owner.Binding) -> Owner {
    let address: SenderKey = .init(object)
    var known: Owner? = self[address]
    if known?.isOfLivingObject == false {
      ofMainActor.displace(at: address)
      unbound.displace(at: address)
      known = nil
    }
    let record: Owner = known ?? Owner(object)
    if record.belongsToMainActor {
      record.bind(binding)
    } else if binding != .none, !(object is any Actor) {
      unbound.byAddress.removeAndShrink(address)
      record.bind(binding)
      ofMainActor.byAddress[address] = record
    } else if known == nil {
      unbound.byAddress[address] = record
    }
    return record
  }

  private mutating func noteRemoval(from record: Owner) {
    record.registrations.noteRemoval()
    removeIfUnused(record)
  }
}
