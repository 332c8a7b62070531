import Foundation

/// A method that is known only by name, and so is checked at run time.
package struct ObserverMethod: Sendable {
  let name: String
  let isImplemented: @Sendable (AnyObject) -> Bool
  let call: @Sendable (AnyObject, Notification) -> Void
}

#if canImport(ObjectiveC)
  extension ObserverMethod {
    package init(_ selector: Selector) {
      let name: String = selector.description
      self.init(
        name: name,
        isImplemented: { name.filter { $0 == ":" }.count <= 1 && $0.responds(to: selector) },
        // A method that takes no argument ignores the one it is sent.
        // `perform` autoreleases its receiver, which would outlive the call and be freed anywhere.
        call: { observer, notification in
          autoreleasepool { _ = observer.perform(selector, with: notification as NSNotification) }
        }
      )
    }
  }
#endif
