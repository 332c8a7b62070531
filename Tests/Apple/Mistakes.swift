// The self-test of Scripts/check-apple. This file compiles as it is. With a block's flag set, it
// must fail for the platform that the comment names, with the comment's message.

import Foundation

#if ABOVE_THE_FLOOR  // ios: 'Duration' is only available in iOS 16.0 or newer
  func wait(for duration: Duration) {}
#endif

#if OBJECTIVE_C_BRANCH  // macos: value of type 'NSObject' has no member 'respond'
  #if canImport(ObjectiveC) && _runtime(_ObjC)
    func ask(_ object: NSObject) -> Bool { object.respond(to: #selector(NSObject.isEqual(_:))) }
  #endif
#endif

#if OVERFLOW  // watchos: integer literal '60000000000' overflows when stored into 'Int'
  func nanosecondsInAMinute() -> Int { 60_000_000_000 }
#endif

#if NEW_METADATA  // ios: needs function metadata that the floor lacks
  func box(_ call: nonisolated(nonsending) @escaping () async -> Void) -> Any { call }
#endif
