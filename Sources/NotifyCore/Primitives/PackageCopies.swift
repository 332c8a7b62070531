internal import CNotifyAtomics

/// Call it once. The first copy of this package in the process has its `onSecondCopy` called for
/// each later one.
func announcePackageCopy(onSecondCopy: @convention(c) () -> Void) {
  notify_register_copy(onSecondCopy)?()
}
