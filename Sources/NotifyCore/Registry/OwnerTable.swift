/// The objects with which a new registration will end. It keeps them alive while that is added.
struct Lifespan {
  var owner: AnyObject?
  var sender: AnyObject?
  /// Whether the handler runs on the main actor, or its owner is otherwise known to belong there.
  var isOfMainActor: Bool = false
}

/// A registry's `Owner` records, by address and by where the sweep may look at them.
///
/// A dead object's record stays at its address until another object takes that. So an owner can
/// still remove its own registrations from its `deinit`.
struct OwnerTable {
  private var byAddress: [SenderKey: Owner] = [:]
  private var unbound: IndexedSet<Owner> = .init()
  private var ofMainActor: IndexedSet<Owner> = .init()

  var isEmpty: Bool { unbound.elements.isEmpty && ofMainActor.elements.isEmpty }

  subscript(address: SenderKey) -> Owner? { byAddress[address] }

  func records(ofMainActor isBound: Bool) -> [Owner] {
    isBound ? ofMainActor.elements : unbound.elements
  }

  /// Gives `registration` the records of its owner and its sender.
  mutating func insert(_ registration: Registration, _ lifespan: Lifespan, isOnMainActor: Bool) {
    if let object = lifespan.owner {
      let binding: Owner.Binding =
        lifespan.isOfMainActor ? .mainActorHandler : isOnMainActor ? .addedOnMainActor : .none
      registration.storedOwner = StoredReference(record(of: object, binding))
      registration.owner?.add(registration)
    }
    if let object = lifespan.sender {
      // A stream captures nothing of the user's, and its end must not wait for the main queue.
      let isBound: Bool =
        lifespan.isOfMainActor || (isOnMainActor && !registration.traits.contains(.awaitsEnd))
      registration.sender = record(of: object, isBound ? .addedOnMainActor : .none)
      if registration.sender !== registration.owner { registration.sender?.add(registration) }
    }
  }

  mutating func remove(_ registration: Registration) {
    if let owner = registration.owner { noteRemoval(from: owner) }
    if let sender = registration.sender, sender !== registration.owner { noteRemoval(from: sender) }
  }

  private mutating func record(of object: AnyObject, _ binding: Owner.Binding) -> Owner {
    var known: Owner? = byAddress[SenderKey(object)]
    if known?.isOfLivingObject == false { known = nil }
    let record: Owner = known ?? Owner(object)
    if known == nil { byAddress[record.address] = record }
    if record.belongsToMainActor {
      record.bind(binding)
    } else if binding != .none, !(object is any Actor) {
      unbound.remove(record)
      record.bind(binding)
      ofMainActor.insert(record)
    } else if known == nil {
      unbound.insert(record)
    }
    return record
  }

  private mutating func noteRemoval(from record: Owner) {
    record.noteRemoval()
    guard record.registrationCount == 0 else { return }
    if record.belongsToMainActor { ofMainActor.remove(record) } else { unbound.remove(record) }
    if byAddress[record.address] === record { byAddress.removeAndShrink(record.address) }
  }
}
