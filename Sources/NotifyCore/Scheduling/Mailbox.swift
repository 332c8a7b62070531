/// What one observer's calls pass through on their way into the line, if anything may hold them back. An
/// observer that replaces another takes over its mailbox.
///
/// A call is first timed, if it is debounced or throttled. Then it waits among the newest so many of its
/// compartment. Of an async handler's, only the first is in line, and only once the one before it has finished.
///
/// Unchecked: the variables are guarded by the lock of the observer's lane.
final class Mailbox: @unchecked Sendable {
  /// Stands for a call that waits elsewhere, and will come here. A successor must not lose sight of the mailbox.
  final class Expectation: Sendable {
    private let mailbox: Mailbox

    /// Nil if nothing can replace the registration. Ask during a use.
    init?(for registration: Registration) {
      guard registration.extras?.succession != nil, let mailbox = registration.route?.mailbox else {
        return nil
      }
      self.mailbox = mailbox
      mailbox.expectedCount.add(1)
    }

    deinit { mailbox.expectedCount.add(-1) }
  }

  let isAsync: Bool
  let droppedCount: AtomicCounter = .init()
  private let expectedCount: AtomicCounter = .init()
  private(set) var running: Call?
  /// The place of its last call that had a block.
  private var blockPlace: UInt64 = 0
  /// The furthest place of one of its calls that has started.
  private var startedThrough: UInt64 = 0
  /// Those that wait for no time, in the order in which they stopped doing so.
  private var waiting: LazyQueue<Call> = .init()
  /// The registration that the compartments are for. No call replaces that of another.
  private var tenant: Registration?
  private var unkeyed: Compartment?
  private var keyed: [ObjectIdentifier: Compartment] = [:]

  init(isAsync: Bool) { self.isAsync = isAsync }

  /// Those that have not started.
  var calls: [Call] { waiting.elements + compartments.compactMap(\.timed) }

  var isEmpty: Bool {
    waiting.count == 0 && running == nil && expectedCount.value == 0
      && !compartments.contains { $0.timed != nil }
  }

  var compartments: [Compartment] { (unkeyed.map { [$0] } ?? []) + keyed.values }

  /// Whether a call that has just come needs a block. So that a stalled queue doesn't collect them, one
  /// that replaces another goes with an earlier block, if that has yet to start and can get this far.
  func claimBlock(for call: Call, in line: borrowing Line) -> Bool {
    let isCovered: Bool =
      !line.dropped.isEmpty && blockPlace > max(line.dueThrough, line.lastPlaceWithBlock)
    guard call.state == .inLine, !isCovered else { return false }
    blockPlace = call.place
    return true
  }

  func receive(_ call: Call, in line: inout Line) {
    guard !call.registration.hasEnded else { return line.add(call) }
    endTenancyIfOver(in: &line)
    guard !call.registration.isReplaced else { return append(call, in: &line) }
    if tenant != nil, tenant !== call.registration { endTenancy(in: &line) }
    guard let buffering = call.route?.buffering, buffering.waitingCallLimit != nil
    else {
      return append(call, in: &line)
    }
    let compartment: Compartment = compartment(for: call)
    // An older sticky value that lost a race must not push out a newer one.
    guard call.enter(compartment) else {
      // With none to stand in for it, it is skipped at its turn, when the newer one has finished.
      if let heir = compartment.timed ?? compartment.newest.last {
        line.drop(call, for: heir)
      } else {
        append(call, in: &line)
      }
      return review(compartment, in: &line)
    }
    call.compartment = compartment
    if call.isHastened {
      hasten(call, in: compartment, &line)
    } else if buffering.isTimed {
      time(call, in: compartment, &line)
    } else {
      release(call, from: compartment, in: &line)
    }
  }

  func noteStart(of call: Call, in line: inout Line) {
    guard call.isInMailbox else { return }
    remove(call)
    startedThrough = max(startedThrough, call.place)
    if let compartment = call.compartment.take() {
      if !compartment.newest.removeFirst(where: { $0 === call }) { compartment.settledCount -= 1 }
      compartment.waitingSince = line.lastPlace
      // From the start, so that a busy actor doesn't bring two calls together.
      beginInterval(after: call, in: compartment)
      review(compartment, in: &line)
      line.timetable.updateAlarm(of: call.lane)
    }
    guard isAsync else { return }
    if call.registration.hasEnded { offerFirst(to: &line) } else { running = call }
  }

  func noteFinish(of call: Call, in line: inout Line) {
    guard running === call else { return }
    running = nil
    offerFirst(to: &line)
  }

  /// Makes its timed calls due, and lets nothing replace any. Returns the calls of `registration`, and of those
  /// that it has replaced.
  func settleCalls(of registration: Registration, in line: inout Line) -> [Call] {
    if !registration.isReplaced {
      line.releaseTimedCalls(of: [self])
      for compartment in compartments { compartment.settle() }
    }
    let calls: [Call] = waiting.elements
    guard registration.isReplaced else { return calls }
    return calls.lastIndex { $0.registration === registration }.map { Array(calls[...$0]) } ?? []
  }

  /// Makes a predecessor's timed calls due, and forgets its keys and intervals.
  func endTenancyIfOver(in line: inout Line) {
    if tenant?.isReplaced == true || tenant?.hasEnded == true { endTenancy(in: &line) }
  }

  /// Sends the calls of registrations that have ended into the line, where each will be skipped and its
  /// payload released. Returns their tethers.
  func dismissEndedCalls(in line: inout Line) -> [Tether] {
    endTenancyIfOver(in: &line)
    var tethers: [Tether] = []
    for call in waiting.elements where call.registration.hasEnded {
      remove(call)
      call.compartment = nil
      if call.state == .held { line.add(call) }
      if let tether = call.tether.take() { tethers.append(tether) }
    }
    offerFirst(to: &line)
    return tethers
  }

  /// Takes a call that waits for no time, and keeps the newest so many.
  func release(_ call: Call, from compartment: Compartment, in line: inout Line) {
    if !compartment.hasWaitingCalls { compartment.waitingSince = line.lastPlace }
    if isStarving(compartment, in: line) {
      _ = compartment.newest.popFirst()
      compartment.settledCount += 1
    }
    let limit: Int = call.route?.buffering.waitingCallLimit ?? .max
    if let oldest = compartment.newest.append(call, keepingNewest: limit),
      let heir = compartment.newest.first
    {
      if oldest.state == .inLine { heir.firstPlace = oldest.firstPlace }
      remove(oldest)
      replace(oldest, with: heir, in: &line)
    }
    append(call, in: &line)
  }

  /// Whether a later call has started ahead of the one that would be replaced next, which then stays.
  func isStarving(_ compartment: Compartment, in line: borrowing Line) -> Bool {
    guard compartment.settledCount == 0, let first = compartment.newest.first else { return false }
    return first.state == .inLine
      ? first.firstPlace < line.startedThrough : compartment.waitingSince < startedThrough
  }

  func replace(_ call: Call, with heir: Call, in line: inout Line) {
    droppedCount.add(1)
    call.compartment = nil
    line.drop(call, for: heir)
  }

  /// Call it when nothing is left of a key.
  func forget(_ compartment: Compartment, in line: inout Line) {
    (compartment.isForgotten, compartment.booking) = (true, nil)
    guard let key = compartment.key.take() else { return }
    keyed.removeAndShrink(ObjectIdentifier(key))
    // A call that is left has the key too, and frees it with its payload.
    if compartment.endOfInterval > 0 { line.forgottenKeys.append(key) }
  }

  private func compartment(for call: Call) -> Compartment {
    tenant = call.registration
    let key: CanonicalKey? = call.contents.extras?.value.key
    if let known = key.map({ keyed[ObjectIdentifier($0)] }) ?? unkeyed { return known }
    let made: Compartment = .init(for: key)
    if let key { keyed[ObjectIdentifier(key)] = made } else { unkeyed = made }
    return made
  }

  private func endTenancy(in line: inout Line) {
    line.releaseTimedCalls(of: [self])
    for compartment in compartments {
      compartment.settle()
      forget(compartment, in: &line)
    }
    (tenant, unkeyed) = (nil, nil)
  }

  private func append(_ call: Call, in line: inout Line) {
    call.move(to: .held)
    call.isInMailbox = true
    waiting.append(call)
    if isAsync { offerFirst(to: &line) } else { line.add(call) }
  }

  private func remove(_ call: Call) {
    call.isInMailbox = false
    waiting.noteExit()
  }

  private func offerFirst(to line: inout Line) {
    if running == nil, let first = waiting.first, first.state == .held { line.add(first) }
  }
}

extension Call: Queueable {
  var isQueued: Bool { isInMailbox }

  /// False if a newer sticky value has come before it. Timed keys go on in an order of their own, so each keeps
  /// its sticky order alone, here.
  fileprivate func enter(_ compartment: Compartment) -> Bool {
    guard let ticket = sticky, !hasEnteredBuffer else { return true }
    let isTimed: Bool = (contents.extras?.value.onward?.route ?? route)?.buffering.isTimed == true
    guard isTimed, compartment.isKeyed else {
      hasEnteredBuffer = ticket.enterBuffer()
      return hasEnteredBuffer
    }
    guard context.stickyVersion > compartment.stickyVersion, ticket.enterUnlessRepeated() else {
      return false
    }
    (compartment.stickyVersion, sticky) = (context.stickyVersion, nil)
    return true
  }
}
