import Foundation

extension NotifyCenter {
  #if canImport(ObjectiveC)
    /// Calls a method of `observer` with each notification, as `NotificationCenter`'s method of this
    /// name does: on the posting thread, before `post` returns.
    ///
    /// A bridging center adds it to the bridged center, unless `object` is a value. It also hears this
    /// center's typed posts.
    ///
    /// - Parameters:
    ///   - observer: An object, which is held weakly and need not be `Sendable`.
    ///   - selector: A method that takes a `Notification`, or nothing. One that the observer lacks
    ///     is refused with a diagnostic.
    ///   - name: The name to hear, or nil for every name.
    ///   - object: The sender to hear, or nil for any.
    ///   - fileID: The file that ``summary`` shows.
    ///   - line: The line that ``summary`` shows.
    public func addObserver(
      _ observer: Any,
      selector: Selector,
      name: Notification.Name?,
      object: Any?,
      fileID: StaticString = #fileID,
      line: UInt = #line
    ) {
      let location: SourceLocation = .init(fileID, line)
      addMethodObserver(
        observer,
        ObserverMethod(selector),
        name: name,
        object: object,
        at: location
      ) {
        $0.addObserver($1, selector: selector, name: name, object: $2)
      }
    }
  #endif

  /// `addToFoundation` gets the bridged center, the observer and the object, if the method goes there.
  func addMethodObserver(
    _ observer: Any,
    _ method: ObserverMethod,
    name: Notification.Name?,
    object: Any?,
    at location: SourceLocation,
    addToFoundation: (NotificationCenter, AnyObject, Any?) -> Void
  ) {
    let (key, sender): (TopicKey?, Sender) = (
      name.map { TopicKey(name: $0.rawValue) }, Sender(object)
    )
    guard let handler = handler(calling: method, of: observer, on: .postingThread, key, location)
    else { return }
    var bridge: FoundationBridge? = dispatcher.bridge
    // Foundation would compare a value by its box's address, and calls a selector with no check of ours.
    if case .value = sender, bridge?.isDistributed == false { bridge = nil }
    let role: ObserverOptions.Role = bridge == nil ? .foundationHandler : .bridgedEntry
    let options: ObserverOptions = .init(role: role, sender: sender, location: location)
    let entry: ObserverToken = add(handler, to: name.map(NotifyTopic.named) ?? .all, options)
    guard let bridge, let owner = handler.owner, entry.isActive else { return }
    addToFoundation(bridge.foundation, owner, sender.isSome ? object : nil)
  }

  /// Nil, with a diagnostic, if `observer` is no object or lacks the method.
  func handler(
    calling method: ObserverMethod,
    of observer: Any,
    on destination: Destination,
    _ key: TopicKey?,
    _ location: SourceLocation
  ) -> Handler<NotifyEvent>? {
    guard case .object(let owner) = Sender(observer), method.isImplemented(owner) else {
      dispatcher.report(
        .invalidArgument,
        key,
        """
        The observer at \(location), of type \(type(of: observer)), has no method \(method.name) \
        that takes a Notification or nothing. Pass an object that has it, and mark the method @objc.
        """
      )
      return nil
    }
    let call: @Sendable (AnyObject, NotifyEvent) -> Void = { method.call($0, $1.notification) }
    var handler: Handler<NotifyEvent> = .init(owner: owner, on: destination, call)
    // Nothing says whether the object is a screen, so one that is added on the main actor is freed there.
    if MainQueue.isCurrent { handler.ownership.isOfMainActor = true }
    return handler
  }
}
