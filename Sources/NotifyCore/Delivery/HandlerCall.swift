/// What a `HandlerCall` is for. A class, and not generic, so that a call needs no type metadata.
class CallTarget: Registration, @unchecked Sendable {
  /// The actor to run on, if there is one and it is alive.
  var actor: (any Actor)? { nil }

  func perform(_ call: HandlerCall) {}

  func perform(_ call: HandlerCall, on actor: isolated (any Actor)?) async {}
}

/// One post's waiting call to one handler.
///
/// Unchecked: as `WaitingCall`.
final class HandlerCall: WaitingCall, @unchecked Sendable {
  struct Contents {
    /// Not optional, which would be slower to copy and to destroy.
    let payload: any Sendable
    // The registration would end with either of these, and so drop the call.
    var center: (any Reporter)?
    var sender: AnyObject?
  }

  let sticky: StickyTicket?
  private(set) var contents: Contents
  /// Weak, so that cancelling frees the captures even behind a stalled actor.
  private weak var target: CallTarget?
  private let mailbox: Recipient?
  private let awaits: Bool

  @inline(__always)
  init(
    _ contents: consuming Contents,
    _ sticky: StickyTicket?,
    to target: CallTarget,
    isAsync: Bool,
    recipient: Recipient?,
    _ context: consuming CallContext
  ) {
    self.contents = contents
    self.sticky = sticky
    self.target = target
    (awaits, mailbox) = (isAsync, recipient)
    super.init(context)
  }

  override var recipient: Recipient? { mailbox }

  override var actor: (any Actor)? { target?.actor }

  override var isAsync: Bool { awaits }

  override func perform() { target?.perform(self) }

  override func perform(on actor: isolated (any Actor)?) async {
    await target?.perform(self, on: actor)
  }

  override func discard() {
    // Moved out first, since a `deinit` may look at the current call. The payload goes before the
    // sender, which it may hold too.
    var old: Contents = .init(payload: ())
    swap(&old, &contents)
    let sender: AnyObject? = old.sender
    _ = consume old
    _fixLifetime(sender)
  }
}
