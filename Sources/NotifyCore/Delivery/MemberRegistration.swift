/// Hears one topic of an `anyOf`, and passes its posts to the observer of them all.
///
/// Unchecked: as `Registration`. Its own properties are constants.
final class MemberRegistration: Registration, @unchecked Sendable {
  let member: GroupMember
  let gate: ReplayGate?
  private let group: RoutedRegistration<NotifyEvent>
  private let order: StickyOrder?

  init(_ member: GroupMember, of group: RoutedRegistration<NotifyEvent>, _ options: ObserverOptions)
  {
    self.member = member
    self.group = group
    order = member.isSticky ? StickyOrder() : nil
    gate = member.isSticky && group.senderFilter == nil ? ReplayGate(group.scheduler) : nil
    super.init(options, owner: group.owner)
  }

  override var senderFilter: SenderFilter? { group.senderFilter }

  override var details: [String] { ["part of an anyOf"] + group.details }

  override func detach(afterUnlock: inout AfterUnlock) -> [Registration] { [group] }

  override func receive(_ post: inout Post) {
    guard isActive, group.isActive else { return }
    if let filter = senderFilter, !passes(filter, &post) { return }
    if let gate, !gate.admits(&post, to: self) { return }
    let (event, reporter): (NotifyEvent, any Reporter) = (post.event, post.reporter)
    if let accepts = member.accepts,
      !passes({ accepts($0) { reportMismatch($0, to: reporter, key: event.key) } }, event)
    {
      return
    }
    group.accept(event, from: &post, order?.ticket(for: post))
  }
}
