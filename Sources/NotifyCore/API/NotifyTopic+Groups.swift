// Swift 6.3 can't infer a closure's type inside a pack, so the usual sizes have a signature of their own.

extension NotifyTopic<NotifyEvent> {
  /// Several topics as one, for observing only. It is one observation, with one token.
  ///
  /// ```swift
  /// center.observe(.anyOf(.didLogin, .didLogout), owner: self) { (self, event) in self.refresh() }
  /// ```
  ///
  /// A topic in the list may be sticky, and may have a filter. What its decoder makes is the event's
  /// `data`. Other options go on the result.
  public static func anyOf<A, B, C, D, E, F, G, H>(
    _ first: NotifyTopic<A>,
    _ second: NotifyTopic<B>? = NotifyTopic<Never>?.none,
    _ third: NotifyTopic<C>? = NotifyTopic<Never>?.none,
    _ fourth: NotifyTopic<D>? = NotifyTopic<Never>?.none,
    _ fifth: NotifyTopic<E>? = NotifyTopic<Never>?.none,
    _ sixth: NotifyTopic<F>? = NotifyTopic<Never>?.none,
    _ seventh: NotifyTopic<G>? = NotifyTopic<Never>?.none,
    _ eighth: NotifyTopic<H>? = NotifyTopic<Never>?.none
  ) -> NotifyTopic {
    let topics: [(any Groupable)?] = [first, second, third, fourth, fifth, sixth, seventh, eighth]
    return group(of: topics.compactMap { $0 })
  }

  /// Any number of topics as one. Past eight, a filter's topic needs its type's name, as in
  /// `NotifyTopic.didLogin.filter { }`.
  @_disfavoredOverload
  public static func anyOf<each Member>(_ topics: repeat NotifyTopic<each Member>) -> NotifyTopic {
    var members: [any Groupable] = []
    repeat append(each topics, to: &members)
    return group(of: members)
  }
}

extension NotifyTopic {
  /// This topic and another of the same payload type as one, for observing only. It is one observation, with
  /// one token.
  ///
  /// ```swift
  /// center.observe(.starred.or(.played).filter { $0 == id }.unique, owner: cell) { cell, id in }
  /// ```
  ///
  /// Each may be sticky, and may have a decoder and a filter. Other options go on the result.
  public func or(_ other: NotifyTopic) -> NotifyTopic { .group(of: [self, other]) }

  fileprivate static func group(of topics: [any Groupable]) -> NotifyTopic {
    var options: ListeningOptions = .init()
    for topic in topics { topic.addAsMember(to: &options) }
    if topics.isEmpty { options.misuse = "anyOf needs at least one topic." }
    return NotifyTopic(key: TopicKey(anyOf: options.members.map(\.key))).changingOptions {
      $0 = options
    }
  }
}

/// Hides a topic's layout. Swift 6.3 makes invalid SIL when it loads a large element of a pack.
private protocol Groupable {
  func addAsMember(to group: inout ListeningOptions)
}

@inline(never)
private func append(_ topic: some Groupable, to topics: inout [any Groupable]) {
  topics.append(topic)
}

extension NotifyTopic: Groupable {
  fileprivate func addAsMember(to group: inout ListeningOptions) {
    let own: ListeningOptions = options?.value ?? .init()
    if key.isAll {
      group.misuse = "A group of topics can't include .all, which hears every topic already."
    } else if own.isUnique || own.buffering != Buffering() {
      group.misuse =
        "Inside anyOf(_:) or or(_:), a topic may have only a filter. Put its other options on the result."
    } else if let misuse = own.misuse {
      group.misuse = misuse
    }
    for member in own.members.isEmpty
      ? [GroupMember(key: key, stickyType: stickyType)] : own.members
    {
      group.members.add(member.narrowed(by: admission))
    }
  }
}
