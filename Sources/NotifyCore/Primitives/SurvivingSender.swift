import Foundation

/// `sender`, unless it is in its `deinit`, where a reference that outlived the post would dangle.
@inline(never)
func surviving(_ sender: AnyObject?) -> AnyObject? {
  #if canImport(ObjectiveC)
    // A weak reference to an NSObject in its deinit traps, so ask what the runtime would ask.
    // Safe: every NSObject has this method, and the existential is just the reference.
    if let sender, sender is NSObject {
      return unsafeBitCast(sender, to: (any WeakReferent).self).allowsWeakReference() ? sender : nil
    }
  #endif
  weak let probe: AnyObject? = sender
  return probe
}

#if canImport(ObjectiveC)
  @objc private protocol WeakReferent {
    func allowsWeakReference() -> Bool
  }
#endif
