/// The object with which a new registration will end.
struct Ownership {
  /// It is a parameter of the call that adds the registration. Retaining an object that has weak references
  /// is slow.
  let owner: Unretained<AnyObject>
  /// Whether the handler runs on the main actor, or its owner is otherwise known to belong there.
  var isOfMainActor: Bool

  @inline(__always)
  init(owner: AnyObject? = nil, isOfMainActor: Bool = false) {
    (self.owner, self.isOfMainActor) = (.init(owner), isOfMainActor)
  }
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
  }

  private var unbound: Records = .init()
  private var ofMainActor: Records = .init()
  /// The record of a dead object whose address a new one has just taken.
  private var justDisplaced: Owner?
  /// Spares a row of cells the search for a conformance.
  private var lastNonActorType: ObjectIdentifier?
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

  /// Gives `registration` the records of its owner and its sender. False if the owner allows no weak
  /// reference. The caller has seen that the sender does.
  @inline(__always)
  mutating func insert(
    _ registration: Registration,
    _ ownership: Ownership,
    sender: AnyObject?,
    isOnMainActor: Bool
  ) -> Bool {
    if let id = ownership.owner.id {
      let binding: Owner.Binding =
        ownership.isOfMainActor ? .mainActorHandler : isOnMainActor ? .addedOnMainActor : .none
      registration.place.owner = .init(self[SenderKey(id: id)])
      // Most often it has a record that needs no change.
      if registration.place.owner.ifSome({ $0.isBound(binding) && $0.isOfLivingObject }) != true {
        registration.place.owner = .init(record(of: ownership.owner.value, binding))
      }
      guard registration.place.owner.ifSome({ $0.add(registration) }) != nil else { return false }
    }
    if sender != nil,
      let sender = record(of: sender, ownership.isOfMainActor ? .addedOnMainActor : .none)
    {
      registration.links = Registration.Links(sender: sender)
      if sender !== registration.owner { sender.add(registration) }
    }
    return true
  }

  mutating func remove(_ registration: Registration) {
    registration.place.owner.ifSome { noteRemoval(from: $0) }
    if let sender = registration.sender, sender !== registration.owner { noteRemoval(from: sender) }
  }

  /// The writer then removes that one's registrations, or has it kept.
  mutating func takeDisplaced() -> Owner? { justDisplaced.take() }

  mutating func keepForSweep(_ dead: Owner) {
    guard dead.registrations.count > 0 else { return }
    if dead.belongsToMainActor {
      ofMainActor.displaced[ObjectIdentifier(dead)] = dead
    } else {
      unbound.displaced[ObjectIdentifier(dead)] = dead
    }
  }

  /// One with a shared hold is left to a sweep, since a new record would take that for the program's. So is
  /// one that is paused, since it may get observers yet.
  mutating func removeIfUnused(_ record: Owner) {
    guard record.registrations.count == 0, !record.isPaused, !(isSwept && record.hasSharedHold)
    else { return }
    if record.belongsToMainActor { ofMainActor.remove(record) } else { unbound.remove(record) }
  }

  /// Nil if the object allows no weak reference.
  mutating func record(of object: AnyObject?, _ binding: Owner.Binding) -> Owner? {
    let address: SenderKey = .init(object)
    var known: Owner? = self[address]
    if known?.isOfLivingObject != true {
      // One in its `deinit` keeps its record, to remove its observers by.
      guard surviving(object) != nil else { return nil }
      if let known { displace(known) }
      known = nil
    }
    let record: Owner = known ?? Owner(object)
    if record.belongsToMainActor {
      record.bind(binding)
    } else if binding != .none, !isActor(object) {
      if known != nil { unbound.byAddress.removeAndShrink(address) }
      record.bind(binding)
      ofMainActor.byAddress[address] = record
    } else if known == nil {
      unbound.byAddress[address] = record
    }
    return record
  }

  private mutating func displace(_ dead: Owner) {
    if let earlier = takeDisplaced() { keepForSweep(earlier) }
    _ =
      dead.belongsToMainActor
      ? ofMainActor.byAddress.removeValue(forKey: dead.address)
      : unbound.byAddress.removeValue(forKey: dead.address)
    justDisplaced = dead
  }

  private mutating func isActor(_ object: AnyObject?) -> Bool {
    guard let type = object.map({ ObjectIdentifier(type(of: $0)) }), type != lastNonActorType else {
      return false
    }
    guard !(object is any Actor) else { return true }
    lastNonActorType = type
    return false
  }

  private mutating func noteRemoval(from record: Owner) {
    if record.registrations.noteRemoval() { removeIfUnused(record) }
  }
}
