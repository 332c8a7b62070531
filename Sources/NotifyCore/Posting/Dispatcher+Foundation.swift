// Posts that are Foundation notifications.
//
// On a bridging center each is made once, in Foundation. The center's own observers hear it there,
// where the name's relay has its turn.

import Foundation

extension Dispatcher {
  /// Makes a post in the bridged center and returns true, unless there is none, or the post needs
  /// more because `.all`, which has no relay, is observed.
  @inline(__always)
  func postInFoundationAlone(
    _ name: Notification.Name,
    at poster: SourceLocation,
    _ post: (NotificationCenter) -> Void
  ) -> Bool {
    guard let bridge, !registry.hasOwnWildcards.value else { return false }
    let thread: ThreadContext = threads.current
    // A notification has no room for its poster, so the relay finds that here.
    Lent.lend(name) { name in
      let outer: ThreadContext.BridgedPost? = thread.counters.bridgedPost
      thread.counters.bridgedPost = (name, poster.fileID, poster.line, thread.counters.depth)
      post(bridge.foundation)
      thread.counters.bridgedPost = outer
    }
    registry.notePost()
    return true
  }

  func postNotification(_ notification: Notification, at poster: SourceLocation) {
    let key: TopicKey = .init(name: notification.name.rawValue)
    guard bridge != nil else {
      return deliver(
        notification,
        as: key,
        PostOptions(poster: poster, isFoundationStyle: true),
        on: threads.current
      )
    }
    post(notification, heardHereAs: NotifyEvent(key, notification: notification), at: poster)
  }

  /// Makes a Foundation-style post that brings the center's own observers more than a relay could.
  func post(_ notification: Notification, heardHereAs event: NotifyEvent, at poster: SourceLocation)
  {
    let sender: SenderKey = Sender(notification.object).key
    let audience: Audience = registry.audience(of: event.key, from: [sender])
    postOnBothSides(notification, as: event.key, to: audience.registrations) { [self] picked in
      asPost(of: event, PostOptions(senderKey: sender, poster: poster, isFoundationStyle: true)) {
        self.deliver(event, to: picked, $0)
        _fixLifetime(audience)
      }
    }
  }

  /// Posts a payload to typed observers, and its encoded form to Foundation-style observers.
  func postEncoded(
    _ event: NotifyEvent,
    from sender: AnyObject?,
    at poster: SourceLocation,
    receipt: Receipt?
  ) {
    let notification: Notification = event.notification
    // The encoder may name another object than `from:`, so this post can have two senders.
    let encoded: SenderKey = Sender(notification.object).key
    let audience: Audience = registry.audience(of: event.key, from: [SenderKey(sender), encoded])
    let picked: [Registration] = audience.registrations
      .filter { $0.role != .foundationHandler || [.none, encoded].contains($0.senderKey) }
    asPost(
      of: event,
      PostOptions(senderKey: SenderKey(sender), receipt: .init(receipt), poster: poster)
    ) {
      [self] options in
      postOnBothSides(notification, as: event.key, to: picked) {
        self.deliver(event, to: $0, options)
      }
      _fixLifetime(audience)
    }
    withExtendedLifetime(sender) {}
  }

  /// `deliver` is for the center's own observers, and is given those that need it.
  private func postOnBothSides(
    _ notification: Notification,
    as key: TopicKey,
    to audience: [Registration],
    deliver: @escaping ([Registration]) -> Void
  ) {
    guard let bridge else { return deliver(audience) }
    guard bridge.isDistributed else { return bridge.post(notification) { deliver(audience) } }
    // A copy will come back, with no mark and no sender. If a relay hears it, it serves all but those
    // who listen to a sender.
    let hasRelay: Bool = registry.withState { state, _ in
      state.channel(key)?.ownObserverCount ?? 0 > 0
    }
    deliver(audience.filter { !hasRelay || $0.senderKey != .none })
    bridge.foundation.post(notification)
  }

  private func deliver(
    _ notification: Notification,
    as key: TopicKey,
    _ options: PostOptions,
    on thread: ThreadContext
  ) {
    var options: PostOptions = options
    var mayLend: Bool = true
    if isSome(notification.object), let sender = Sender(notification.object).object {
      options.senderKey = SenderKey(sender)
      // An event leaves out a sender that is in its `deinit`, which an observer must not keep.
      mayLend = surviving(sender) != nil
    }
    if mayLend {
      PostedNotification.wrapping(notification) { lent in
        postMerged(lent, to: key, options, on: thread)
      }
    } else {
      postMerged(NotifyEvent(key, notification: notification), to: key, options, on: thread)
    }
    MainChores.runIfOverdue()
  }
}

extension Dispatcher: BridgeReceiver {
  func receiveBridged(_ notification: Notification, as key: TopicKey) {
    var options: PostOptions = .init(isFoundationStyle: true, reach: .relayed)
    let thread: ThreadContext = threads.current
    if let post = thread.counters.bridgedPost, post.depth == thread.counters.depth,
      post.name.value == notification.name
    {
      options.poster = SourceLocation(fileID: post.fileID, line: post.line)
    }
    if registry.hasHadTracer.value, isRelayedOnlyToTrace(key) { options.reachesWildcards = false }
    deliver(notification, as: key, options, on: thread)
  }
}

/// Out of line, where its argument is passed in place and not copied.
@inline(never)
private func isSome(_ value: Any?) -> Bool { value != nil }
