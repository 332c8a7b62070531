// A sticky name's last value is in its channel. Replacing and reading it take no lock. Its first value, one
// of another type and its removal do, since they change the name's keepers.

/// The payload of a sticky name's last post.
final class LastValue: Sendable {
  let type: any Sendable.Type
  /// Grows from each value to the next, across names. Never zero.
  let version: Int64
  private let payload: any Sendable

  @inline(__always)
  fileprivate init<Payload: Sendable>(_ payload: Payload, version: Int64) {
    (self.payload, type, self.version) = (payload, Payload.self, version)
  }

  func event(_ key: TopicKey) -> NotifyEvent { NotifyEvent(key, payload: payload, sender: nil) }
}

extension Registry {
  /// The version of a post that was stored, and the value that it replaced. Release that last: its `deinit`
  /// may post, and that post is the later one.
  typealias Stored = (version: Int64, replaced: LastValue?)

  /// Gives a post its place among the last values, whether it is kept or not.
  func drawVersion() -> Int64 { stickyClock.add(1) }

  func lastValue(of key: TopicKey) -> LastValue? {
    withChannel(of: key, on: .current) { $0.lastValue.load() }
  }

  /// An event must have no sender, which would stay alive.
  @inline(__always)
  func store<Payload: Sendable>(
    _ payload: Payload,
    under key: TopicKey,
    on thread: ThreadContext
  ) -> Stored {
    @inline(__always)
    func replace(in channel: Channel) -> Stored? {
      replaceValue(in: channel, with: payload, on: thread)
    }
    return withChannel(of: key, on: thread, replace) ?? storeUnderLock(payload, under: key)
  }

  func removeLastValue(of key: TopicKey) -> LastValue? {
    write { state, afterUnlock in
      guard let old = state.channel(key)?.lastValue.exchange(nil) else { return nil }
      state.countReason(toKeep: old.type, by: -1, for: key, in: self, afterUnlock: &afterUnlock)
      return old
    }
  }

  /// Nil unless the channel has a value of this type.
  @inline(never)
  private func replaceValue<Payload: Sendable>(
    in channel: Channel,
    with payload: Payload,
    on thread: ThreadContext
  ) -> Stored? {
    var version: Int64 = 0
    @inline(__always)
    func successor(of old: LastValue) -> LastValue? {
      guard old.type == Payload.self else { return nil }
      // It is drawn after `old` was read, so it is the greater if the swap succeeds.
      version = drawVersion()
      return LastValue(payload, version: version)
    }
    guard let old = channel.lastValue.update(on: thread, successor) else { return nil }
    return (version, old)
  }

  @inline(never)
  private func storeUnderLock<Payload: Sendable>(_ payload: Payload, under key: TopicKey) -> Stored
  {
    write { state, afterUnlock in
      // First, so that the name has a channel.
      state.countReason(toKeep: Payload.self, by: 1, for: key, in: self, afterUnlock: &afterUnlock)
      while let channel = state.channel(key) {
        let old: LastValue? = channel.lastValue.load()
        let new: LastValue = .init(payload, version: drawVersion())
        guard channel.lastValue.replace(old, with: new) else {
          afterUnlock.releaseLater(old)
          continue
        }
        if let type = old?.type {
          state.countReason(toKeep: type, by: -1, for: key, in: self, afterUnlock: &afterUnlock)
        }
        return (new.version, old)
      }
      preconditionFailure("A keeper has no channel.")
    }
  }
}
