// A notification with an identity that survives a Foundation center, and that observers can't see.
//
// Invariants:
// - The mark is the name's storage, made for this one post. The marked value keeps that alive, so no
//   other has its address. Addresses are only compared.
// - With Objective-C, the `NSNotification` itself says more, since a center hands it on as it is.
//   Swift's methods would bridge it away, so `ObjectPassing` declares the same two selectors without
//   that. Every center has them, and the existential is just the reference.

import Foundation

#if canImport(ObjectiveC)
  @objc private protocol ObjectPassing {
    @objc(postNotification:)
    func post(_ notification: NSNotification)

    @objc(addObserverForName:object:queue:usingBlock:)
    func addObserver(
      forName name: Notification.Name?,
      object: AnyObject?,
      queue: OperationQueue?,
      using block: @escaping @Sendable (NSNotification) -> Void
    ) -> any NSObjectProtocol
  }

  /// A notification that can be told from every other.
  struct MarkedNotification {
    private let object: NSNotification

    var notification: Notification { object as Notification }

    func isSame(as other: MarkedNotification, in center: NotificationCenter) -> Bool {
      // A subclass's override in Swift passes on a new object, made of the same parts.
      object === other.object
        || (type(of: center) != NotificationCenter.self
          && object.name.storage == other.object.name.storage
          && object.object as AnyObject? === other.object.object as AnyObject?)
    }

    func post(to center: NotificationCenter) {
      unsafeBitCast(center, to: (any ObjectPassing).self).post(object)
    }

    /// Adds a block that gets each notification with the identity that it was posted with.
    static func observe(
      _ name: Notification.Name,
      in center: NotificationCenter,
      _ block: @escaping @Sendable (MarkedNotification) -> Void
    ) -> any NSObjectProtocol {
      unsafeBitCast(center, to: (any ObjectPassing).self)
        .addObserver(forName: name, object: nil, queue: nil) { block(Self(object: $0)) }
    }
  }

  extension MarkedNotification {
    init(marking plain: Notification) {
      object = NSNotification(
        name: plain.name.withNewStorage,
        object: plain.object,
        userInfo: plain.userInfo
      )
    }
  }
#else
  /// A notification that can be told from every other.
  struct MarkedNotification: Wrapper {
    typealias Wrapped = Notification

    private(set) var notification: Notification

    /// An observer may reuse the marked name in a post of its own, with another `userInfo` or object.
    func isSame(as other: MarkedNotification, in _: NotificationCenter) -> Bool {
      notification.name.storage == other.notification.name.storage
        && userInfoStorage == other.userInfoStorage
        && objectIdentity == other.objectIdentity
    }

    func post(to center: NotificationCenter) { center.post(notification) }

    /// Adds a block that gets each notification with the identity that it was posted with.
    static func observe(
      _ name: Notification.Name,
      in center: NotificationCenter,
      _ block: @escaping @Sendable (MarkedNotification) -> Void
    ) -> any NSObjectProtocol {
      center.addObserver(forName: name, object: nil, queue: nil) { wrapping($0, block) }
    }

    /// A dictionary is one reference.
    private var userInfoStorage: UInt? {
      notification.userInfo.map { unsafeBitCast($0, to: UInt.self) }
    }

    /// A value has no address, so its hash or its type stands in.
    private var objectIdentity: Int? {
      guard let object = notification.object else { return nil }
      if type(of: object) is AnyClass {
        return Int(bitPattern: ObjectIdentifier(object as AnyObject))
      }
      return (object as? AnyHashable)?.hashValue
        ?? Int(bitPattern: ObjectIdentifier(type(of: object)))
    }
  }

  extension MarkedNotification {
    init(marking plain: Notification) {
      notification = plain
      notification.name = plain.name.withNewStorage
    }
  }
#endif

extension Notification.Name {
  fileprivate var storage: UInt? {
    rawValue.utf8.withContiguousStorageIfAvailable { UInt(bitPattern: $0.baseAddress) }
  }

  fileprivate var withNewStorage: Notification.Name {
    // A string of up to 15 bytes would have no storage.
    var name: String = ""
    name.reserveCapacity(rawValue.utf8.count + 16)
    name += rawValue
    return Notification.Name(name)
  }
}
