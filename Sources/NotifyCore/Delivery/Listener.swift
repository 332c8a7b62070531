/// All that a caller asks of a new observer.
struct Listener<Payload: Sendable> {
  let topic: NotifyTopic<Payload>
  let sender: Sender
  let callee: Callee<Payload>
  let options: Registration.Options
  var isOnce: Bool = false
  /// Held around each call, for the package's own handlers that need one at a time.
  var lock: RecursiveLock?
}
