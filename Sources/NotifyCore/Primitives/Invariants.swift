/// Whether a structure of this size should check its invariants now. Never in a release build.
///
/// A check visits every element, so large structures are checked only at powers of two.
@inline(__always)
func isDueForInvariantCheck(size: Int) -> Bool {
  _isDebugAssertConfiguration() && (size <= 32 || size.nonzeroBitCount == 1)
}
