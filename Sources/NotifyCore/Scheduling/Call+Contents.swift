extension Call {
  /// All that a call holds of the user's.
  struct Contents {
    /// Of exactly the registration's payload type. Not optional, which would be slower to destroy.
    var payload: any Sendable
    var taskLocals: [any TaskLocalValue] = []
    /// For a task, whose replacement may take another type, and for a notification, whose sender it holds.
    var event: NotifyEvent?
    // The registration would end with either of these, and so drop the call.
    var center: (any Reporter)?
    var sender: AnyObject?

    /// Lets go of the user's values, on this thread. The main actor's owners among them go there.
    @inline(__always)
    mutating func release(for registration: Registration) {
      let holds: [Any] = MainQueue.isCurrent ? [] : holdOwnersOfMainActor(registration)
      // The payload goes before the sender, which it may hold too.
      (payload, event, taskLocals) = ((), nil, [])
      sender = nil
      _fixLifetime(holds)
    }

    private func holdOwnersOfMainActor(_ registration: Registration) -> [Any] {
      var holds: [Any] = []
      func hold(_ value: Any?) {
        guard let value, type(of: value) is AnyClass else { return }
        let (object, own): (AnyObject, Owner?) = (value as AnyObject, registration.owner)
        // The registry forgets an owner with its last registration, which this may have been.
        let isOwner: Bool = own?.address == SenderKey(object) && own?.belongsToMainActor == true
        let hold: Any? =
          (isOwner ? own?.hold(for: .center) : nil)
          ?? registration.channel?.registry?.holdIfOfMainActor(object)
        if let hold { holds.append(hold) }
      }
      hold(payload)
      hold(sender)
      let isEvent: Bool = registration.payloadType == NotifyEvent.self
      if let event = isEvent ? payload as? NotifyEvent : event {
        hold(event.sender)
        hold(event.data)
      }
      return holds
    }
  }
}
