// Invariants: `object` is viewed in place, as the address that it holds. Loading it would make a second
// reference.

internal import CNotifyAtomics

/// Whether nothing else keeps the object. In doubt it says no.
func isOnlyReference(_ object: inout AnyObject?) -> Bool {
  #if canImport(ObjectiveC)
    // The standard library says no for every Objective-C object, and so for every view controller.
    withUnsafeBytes(of: &object) { notify_has_one_reference($0.load(as: UInt.self)) }
  #else
    isKnownUniquelyReferenced(&object)
  #endif
}

/// The same as `isOnlyReference`, for a reference that is kept as an address.
@inline(never)
func isOnlyReference(at address: UInt64) -> Bool {
  var bits: UInt = .init(address)
  // Opening an existential that is not optional would make a second reference too.
  return withUnsafeMutablePointer(to: &bits) {
    $0.withMemoryRebound(to: AnyObject?.self, capacity: 1) { isOnlyReference(&$0.pointee) }
  }
}
