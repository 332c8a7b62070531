import Foundation

/// Looks through a `userInfo` for an object that its poster could go on changing.
struct MutableObjectSearch {
  /// A large collection's first values stand for the rest.
  private var budget: Int = 100

  /// The type of the first that it finds.
  static func first(inUserInfo userInfo: [AnyHashable: Any]) -> (any Any.Type)? {
    var search: MutableObjectSearch = .init()
    // Past the budget, a value that is itself an object is still found.
    for value in userInfo.values where search.budget > 0 || type(of: value) is AnyClass {
      if let found = search.first(in: value) { return found }
    }
    return nil
  }

  private mutating func first(in value: Any) -> (any Any.Type)? {
    budget -= 1
    let kind: any Any.Type = type(of: value)
    guard !(kind is AnyClass) else { return first(inObject: value as AnyObject) }
    if kind == AnyHashable.self, let base = (value as? AnyHashable)?.base { return first(in: base) }
    let mirror: Mirror = .init(reflecting: value)
    // A struct's own fields are its own business.
    guard [.collection, .set, .dictionary, .optional, .tuple].contains(mirror.displayStyle) else {
      return nil
    }
    return first(among: mirror.children.lazy.map(\.value))
  }

  private mutating func first(inObject object: AnyObject) -> (any Any.Type)? {
    switch object {
    case is any Actor, is NSValue, is NSNull, is NSDate, is NSURL, is NSUUID, is NSError,
      is NSIndexPath, is NSLocale, is NSTimeZone:
      return nil
    case is NSString, is NSAttributedString, is NSData, is NSIndexSet, is NSArray, is NSSet,
      is NSDictionary:
      // An immutable one is its own copy. Its class doesn't tell, on Apple's platforms.
      guard (object as? any NSCopying)?.copy(with: nil) as AnyObject? === object else { break }
      return (object as? any Sequence).flatMap { first(among: $0) }
    default: break
    }
    return type(of: object)
  }

  private mutating func first(among values: some Sequence) -> (any Any.Type)? {
    for value in values {
      guard budget > 0 else { break }
      if let found = first(in: value) { return found }
    }
    return nil
  }
}
