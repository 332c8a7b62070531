/// All that is known of a handler or a task before the registry's lock is taken. Making its registration
/// then runs none of the user's code, and frees nothing.
struct RegistrationPlan<Payload: Sendable> {
  let options: ObserverOptions
  var gauge: BufferGauge?
  private let handler: Handler<Payload>
  private let topic: NotifyTopic<Payload>
  private let task: TaskSettings?
  private let senderFilter: SenderFilter?
  private let destination: Destination
  private let route: Route?
  private var traits: Registration.Traits = .none

  init(
    for handler: Handler<Payload>,
    _ topic: NotifyTopic<Payload>,
    _ options: ObserverOptions,
    task: TaskSettings? = nil,
    in scheduler: Scheduler
  ) {
    (self.handler, self.topic, self.options, self.task) = (handler, topic, options, task)
    senderFilter = .matching(options.sender)
    let buffering: Buffering = topic.buffering
    let isAsync: Bool = handler.closure.isAsync
    let needsPool: Bool = buffering.isNeverInline && !isAsync && handler.destination.isPostingThread
    let destination: Destination = needsPool ? .background : handler.destination
    var lane: Lane? = scheduler.lane(for: destination, owner: handler.owner)
    if isAsync { traits.insert(.async) }
    if isAsync || buffering.isNeverInline || (lane != nil && !destination.isMainActor) {
      traits.insert(.neverInline)
    }
    lane = lane ?? task?.lane ?? (isAsync ? Lane(on: .tasks, scheduler.timers) : nil)
    if lane != nil, buffering.waitingCallLimit != nil { traits.insert(.buffered) }
    if destination.isAwaitedQueue { traits.insert(.awaited) }
    if buffering.debounce != nil { traits.insert(.debounced) }
    if topic.options?.value.filter != nil || topic.options?.value.admission != nil {
      traits.insert(.filtered)
    }
    if options.isConfined, topic.options?.value.hasClosures == true { traits.insert(.screened) }
    if topic.isSticky { traits.insert(.sticky) }
    if task != nil, topic.key.isAll { traits.insert(.wildcardTask) }
    // A lane takes one call at a time anyway, but no post of one member may overtake the replay of another.
    let isInline: Bool = !traits.contains(.neverInline) && !destination.isMainActor
    if topic.stickyPartCount > 0, isInline || topic.options?.value.members.count ?? 0 > 1 {
      traits.insert(.exclusive)
    }

    let needsMailbox: Bool =
      task == nil
      && (topic.options?.value.isUnique == true || traits.contains(.async | .buffered))
    let isAlike: Bool =
      traits == (task == nil ? .neverInline : .neverInline | .async) && !needsMailbox
      && task?.timeLimit == nil
      && !options.isOnce && senderFilter == nil && topic.options?.value.members.isEmpty != false
    if isAlike, lane?.takesFollowers == true { traits.insert(.batched) }
    self.destination = destination
    route = lane.map {
      Route(
        to: $0,
        isOwnLane: destination.isBackground || destination.isPostingThread,
        runsAnywhere: needsPool,
        through: needsMailbox ? Mailbox(isAsync: isAsync) : nil,
        buffering,
        hold: buffering.debounce == nil ? nil : handler.owner.map(DebounceHold.of)
      )
    }
  }

  var key: TopicKey { topic.key }

  var ownership: Ownership { handler.ownership }

  var isUnique: Bool { topic.options?.value.isUnique == true }

  var mayRunInlineOnMainActor: Bool { destination.isMainActor && !traits.contains(.neverInline) }

  private var isPlain: Bool {
    (traits == .filtered || traits.isSubset(of: .sticky | .exclusive)) && !isUnique && task == nil
      && !options.isOnce && !options.awaitsEnd && options.role.isOwnObserver
      && senderFilter?.isForObject != false && topic.options?.value.admission == nil
  }

  /// It takes over what a predecessor shares with its successors.
  func makeRegistration(succeeding predecessor: Registration? = nil) -> Registration {
    let succession: Succession? = isUnique ? predecessor?.extras?.succession ?? Succession() : nil
    if let predecessor, (predecessor.sender != nil) != options.sender.isSome {
      succession?.spansLists.set(true)
    }
    let route: Route? = Route.succeeding(predecessor?.route, with: route)
    let hasTurnstile: Bool = traits.contains(.exclusive) && task == nil
    let extras: Registration.Extras = .init(
      destination: destination,
      route: route,
      senderFilter: senderFilter,
      coding: topic.coding,
      filter: topic.options?.value.filter,
      stickyType: topic.stickyType,
      turnstile: hasTurnstile ? predecessor?.extras?.turnstile ?? Turnstile() : nil,
      succession: succession
    )
    if topic.buffering.waitingCallLimit != nil { extras.buffering = Box(topic.buffering) }
    extras.standInCount =
      predecessor?.extras?.standInCount ?? (traits.contains(.screened) ? SharedCounter() : nil)
    (extras.gauge, extras.admission) = (gauge, topic.options?.value.admission)
    let registration: Registration = .init(
      options,
      taking: Payload.self,
      StoredClosure(handler.closure),
      isOnMainActor: destination.isMainActor,
      isPlain: isPlain,
      traits: route?.mailbox == nil ? traits : traits | .hasMailbox,
      extras: extras
    )
    registration.links = task.map { Registration.Links(task: $0) }
    return registration
  }

  /// Those of a group, one for each topic. One that need not decode takes the group's payload as it is.
  func makeMembers(of group: Registration) -> [Registration.Part] {
    let members: [Registration.Part] = (topic.options?.value.members ?? []).map { member in
      let extras: Registration.Extras = .init(
        senderFilter: senderFilter,
        stickyType: member.stickyType,
        group: group
      )
      _ = group.beginUse()
      extras.admission = member.admission
      func make(taking type: (some Sendable).Type) -> Registration {
        Registration(
          options,
          taking: type,
          isOnMainActor: options.isConfined,
          traits: traits.contains(.screened) ? .screened : .none,
          extras: extras
        )
      }
      let decodes: Bool = member.admission?.decodes == true
      return (member.key, decodes ? make(taking: NotifyEvent.self) : make(taking: Payload.self))
    }
    group.extras?.members = members.map(\.registration)
    return members
  }
}

extension Registration {
  /// A registration, with the topic under which it is listed.
  typealias Part = (key: TopicKey, registration: Registration)
}
