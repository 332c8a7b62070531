// Foundation's methods without `fileID:` and `line:`, so that a center can conform to an app's own
// protocol for `NotificationCenter`. They are disfavored, so that an ordinary call keeps its line.

import Foundation

extension NotifyCenter {
  /// ``addObserver(forName:object:queue:fileID:line:using:)``, with Foundation's exact signature.
  @_disfavoredOverload
  @discardableResult
  @preconcurrency
  public func addObserver(
    forName name: Notification.Name?,
    object: Any?,
    queue: OperationQueue?,
    using block: @escaping @Sendable (Notification) -> Void
  ) -> any NSObjectProtocol {
    addObserver(forName: name, object: object, queue: queue, fileID: "", line: 0, using: block)
  }

  /// ``post(_:fileID:line:)-(Notification,_,_)``, with Foundation's exact signature.
  @_disfavoredOverload
  public func post(_ notification: Notification) { post(notification, fileID: "", line: 0) }

  /// ``post(name:object:userInfo:fileID:line:)``, with Foundation's exact signature.
  @_disfavoredOverload
  public func post(name: Notification.Name, object: Any?, userInfo: [AnyHashable: Any]?) {
    post(name: name, object: object, userInfo: userInfo, fileID: "", line: 0)
  }

  /// ``post(name:object:userInfo:fileID:line:)``, with the exact signature of Foundation's shorter method.
  @_disfavoredOverload
  public func post(name: Notification.Name, object: Any?) {
    post(name: name, object: object, userInfo: nil, fileID: "", line: 0)
  }

  /// ``notifications(named:object:fileID:line:)``, with Foundation's exact parameters.
  @_disfavoredOverload
  @preconcurrency
  public func notifications(
    named name: Notification.Name,
    object: (any AnyObject & Sendable)?
  ) -> Notifications {
    notifications(named: name, object: object, fileID: "", line: 0)
  }

  #if canImport(ObjectiveC)
    /// Adds a selector, with Foundation's exact signature.
    @_disfavoredOverload
    public func addObserver(
      _ observer: Any,
      selector: Selector,
      name: Notification.Name?,
      object: Any?
    ) {
      addObserver(observer, selector: selector, name: name, object: object, fileID: "", line: 0)
    }
  #endif

  #if canImport(Combine)
    /// A publisher of a name's notifications, with Foundation's exact parameters.
    @_disfavoredOverload
    public func publisher(for name: Notification.Name, object: AnyObject?) -> Publisher {
      publisher(for: name, object: object, fileID: "", line: 0)
    }
  #endif
}
