// On Linux, Foundation files each of its messages under its type's full name, and aborts when one meets a
// notification or a notification's observer there. So our messages keep away from those names.

import Foundation

#if !canImport(Darwin) && compiler(>=6.3)
  /// `name`, with a prefix if it may be that of one of Foundation's messages. `type` is whose name it is here.
  func avoidingFoundationsMessages(_ name: String, of type: any Any.Type) -> String {
    // A private, local, generic or extension's type can't be looked up, but its name shows what it is.
    let opaqueType: String = #"\(unknown context at \$|^\(extension in |^\w+(\.\w+)+<"#
    let named: (any Any.Type)? = name == String(reflecting: type) ? type : plainType(named: name)
    let isTaken: Bool =
      named.map {
        $0 is any NotificationCenter.MainActorMessage.Type
          || $0 is any NotificationCenter.AsyncMessage.Type
      } ?? (name.range(of: opaqueType, options: .regularExpression) != nil)
    return isTaken ? "NotifyCenter.\(name)" : name
  }

  /// The struct, class or enum with a full name such as "App.Cart.DidChange".
  private func plainType(named name: String) -> (any Any.Type)? {
    let parts: [String] = name.split(separator: ".").map { "\($0.utf8.count)\($0)" }
    guard var mangled = parts.first else { return nil }
    for part in parts.dropFirst() {
      let candidates: [String] = ["V", "C", "O"].map { mangled + part + $0 }
      guard let found = candidates.first(where: { _typeByName($0) != nil }) else { return nil }
      mangled = found
    }
    return _typeByName(mangled)
  }
#else
  func avoidingFoundationsMessages(_ name: String, of _: any Any.Type) -> String { name }
#endif
