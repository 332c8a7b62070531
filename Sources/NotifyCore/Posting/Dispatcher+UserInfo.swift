extension Dispatcher {
  /// Reports an object in a `userInfo` that an observer gets after the poster has gone on. The post must not
  /// wait instead, since the main thread may be waiting for the poster.
  @inline(__always)
  func checkUserInfo<Payload: Sendable>(
    of payload: Payload,
    for registration: Registration,
    _ post: inout Post
  ) {
    guard Payload.self == NotifyEvent.self || Payload.self == PostedNotification.self,
      !post.hasSafeUserInfo, !registration.wasWarnedOfUserInfo
    else { return }
    // An event may be one that a decoder has read.
    let event: NotifyEvent = exactly(payload, as: NotifyEvent.self) ?? post.event(of: payload)
    searchUserInfo(of: event, for: registration, &post)
  }

  @inline(never)
  private func searchUserInfo(
    of event: NotifyEvent,
    for registration: Registration,
    _ post: inout Post
  ) {
    guard let userInfo = event.undecodedUserInfo else { return }
    guard let type = MutableObjectSearch.first(inUserInfo: userInfo) else {
      post.hasSafeUserInfo = true
      return
    }
    post.submitCall(in: self)
    guard registration.claimUserInfoWarning(), !registration.isKnownOrphaned() else { return }
    report(
      .sharedUserInfo,
      post.key,
      """
      The observer at \(registration.location) gets this post after its poster has gone on, and its userInfo \
      holds an object of type \(type), which may be changing by then. Copy what you need during the post, with \
      NotifyTopic(decoding:).
      """
    )
  }
}
