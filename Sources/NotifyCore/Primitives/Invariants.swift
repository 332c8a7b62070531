/// Off in apps, even in their debug builds, where the checks would take much of the time.
let checksInvariants: AtomicFlag = .init(false)

/// Whether a structure of this size should check its invariants now. Never in a release build.
///
/// A check visits every element, so large structures are checked only at powers of two.
@inline(__always)
func isDueForInvariantCheck(size: Int) -> Bool {
  _isDebugAssertConfiguration() && checksInvariants.value
    && (size <= 32 || size.nonzeroBitCount == 1)
}
