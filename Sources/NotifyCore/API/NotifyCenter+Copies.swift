import Dispatch

extension NotifyCenter {
  private static let hasReportedCopy: AtomicFlag = .init(false)

  /// Another copy of the package calls it, while it makes its own default center.
  static func reportSecondCopy() {
    guard hasReportedCopy.set(true) else { return }
    let dispatcher: Dispatcher = defaultDispatcher
    @Sendable func report() {
      dispatcher.report(
        .duplicatePackage,
        nil,
        """
        This process has two copies of swift-notify, each with its own NotifyCenter.default, so typed posts \
        don't cross between them. Link the package into one dynamic library, and have the others depend on that.
        """
      )
    }
    guard dispatcher.hasObserverOfDiagnostics else { return report() }
    // Later, since an observer that used the other copy's center now would wait for itself.
    let work: WorkCount = dispatcher.scheduler.work.enter()
    DispatchQueue.global().async {
      report()
      work.leave()
    }
  }
}
