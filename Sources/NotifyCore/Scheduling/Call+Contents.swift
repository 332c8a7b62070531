extension Call {
  /// All that a call holds of the user's.
  struct Contents {
    /// What few calls have.
    struct Extras {
      var taskLocals: [any TaskLocalValue] = []
      /// For a task, whose replacement may take another type, and for a notification, whose sender it holds.
      var event: Box<NotifyEvent>?
      /// The registration would end with it, and so drop the call. After a pause, what has it outlast that.
      var sender: AnyObject?
      var key: CanonicalKey?
      /// A second reference to a confined payload, which outlasts the call's own.
      var payloadHold: MainActorHold?
      /// For a paused call: where it goes on, and its event's sender.
      var onward: (lane: Lane, route: Route?, expectation: Mailbox.Expectation?)?
      var partedSender: Box<NotifyEvent.PartedSender>?
      /// That of a sticky handler for the posting thread, whose call has had to wait.
      var turnstile: Turnstile?
      /// What a stand-in does in place of a handler.
      var screen: ((Call, Contents) -> Void)?
    }

    /// Of exactly the registration's payload type. Not optional, which would be slower to destroy.
    var payload: any Sendable
    /// The registration would end with it too.
    var center: (any Reporter)?
    var extras: Box<Extras>?

    var taskLocals: ArraySlice<any TaskLocalValue> { extras?.value.taskLocals[...] ?? [] }

    @inline(__always)
    func hasObjects(for registration: Registration) -> Bool {
      extras != nil || !isPlainData(registration.payloadType)
    }

    /// Lets go of the user's values, on this thread. The main actor's owners among them go there.
    @inline(__always)
    mutating func release(for registration: Registration) {
      if hasObjects(for: registration) { releaseObjects(for: registration) }
    }

    @inline(never)
    private mutating func releaseObjects(for registration: Registration) {
      let holds: [Any] = MainQueue.isCurrent ? [] : holdOwnersOfMainActor(registration)
      // The payload goes before the sender, which it may hold too.
      payload = ()
      extras = nil
      _fixLifetime(holds)
    }

    private func holdOwnersOfMainActor(_ registration: Registration) -> [Any] {
      var holds: [Any] = []
      func hold(_ object: AnyObject?) {
        guard let object else { return }
        let own: Owner? = registration.owner
        // The registry forgets an owner with its last registration, which this may have been.
        let isOwner: Bool = own?.address == SenderKey(object) && own?.belongsToMainActor == true
        let hold: Any? =
          (isOwner ? own?.hold(for: .center) : nil)
          ?? registration.channel?.registry?.holdIfOfMainActor(object)
        if let hold { holds.append(hold) }
      }
      hold(classInstance(payload))
      hold(extras?.value.sender)
      let isEvent: Bool = registration.payloadType == NotifyEvent.self
      if let event = isEvent ? payload as? NotifyEvent : extras?.value.event?.value {
        hold(event.sender.flatMap(classInstance))
        hold(event.data.flatMap(classInstance))
      }
      return holds
    }
  }
}
