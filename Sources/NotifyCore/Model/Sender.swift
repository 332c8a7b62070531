/// Whatever Foundation's spellings were given as an object, sorted by how it is compared.
enum Sender {
  case none
  case object(AnyObject)
  case value(AnyHashable)
  /// A value that is not `Hashable`, and so matches no filter.
  case opaque(any Any.Type)

  init(_ sender: Any?) {
    guard let sender else {
      self = .none
      return
    }
    // Not `as? AnyObject`, which succeeds for every value by boxing it.
    if type(of: sender) is AnyClass {
      self = .object(sender as AnyObject)
    } else if let optional = sender as? any NestedOptional {
      self.init(optional.content)
    } else if let value = sender as? AnyHashable {
      self = type(of: value.base) is AnyClass ? .object(value.base as AnyObject) : .value(value)
    } else {
      self = .opaque(type(of: sender))
    }
  }

  var isSome: Bool {
    if case .none = self { false } else { true }
  }

  var key: SenderKey {
    switch self {
    case .object(let object): SenderKey(object)
    case .value(let value): SenderKey(value: value)
    case .none, .opaque: .none
    }
  }
}

/// An optional that was passed as `Any`, as in `removeObserver(token as Any)`.
private protocol NestedOptional {
  var content: Any? { get }
}

extension Optional: NestedOptional {
  fileprivate var content: Any? { map { $0 } }
}

/// The class instance that `value` is, if it is one.
package func classInstance(_ value: Any) -> AnyObject? {
  if case .object(let object) = Sender(value) { object } else { nil }
}
