/// Whatever Foundation's API was given as an object, sorted by how it is compared.
enum Sender {
  case none
  case object(AnyObject)
  /// Boxed, or every sender would be copied through run-time metadata.
  indirect case value(AnyHashable)
  /// A value that is not `Hashable`, and so matches no filter.
  case opaque(any Any.Type)

  init(_ sender: Any?) {
    guard let sender else {
      self = .none
      return
    }
    // Not `as? AnyObject`, which succeeds for every value by boxing it.
    if let object = classInstance(sender) {
      self = .object(object)
    } else if let type = sender as? any Any.Type {
      self.init(type: type)
    } else if let optional = sender as? any AnyOptional {
      // As in `removeObserver(token as Any)`.
      self.init(optional.content)
    } else if let value = sender as? AnyHashable {
      self = type(of: value.base) is AnyClass ? .object(value.base as AnyObject) : .value(value)
    } else {
      self = .opaque(type(of: sender))
    }
  }

  @inline(__always)
  init(object: AnyObject?) { self = object.map(Sender.object) ?? .none }

  private init(type: any Any.Type) {
    #if canImport(ObjectiveC)
      // There a class is an object, and comes back from Foundation as one.
      if let object = type as? AnyClass {
        self = .object(object)
        return
      }
    #endif
    self = .value(TypeIdentity(type))
  }

  var isSome: Bool {
    if case .none = self { false } else { true }
  }

  var object: AnyObject? {
    if case .object(let object) = self { object } else { nil }
  }

  var key: SenderKey { SenderKey(object) }
}

/// A type as a sender, as in `object: Session.self`.
struct TypeIdentity: Hashable {
  private let id: ObjectIdentifier

  init(_ type: any Any.Type) { id = ObjectIdentifier(type) }
}
