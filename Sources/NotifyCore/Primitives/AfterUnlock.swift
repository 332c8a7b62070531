/// What a locked step leaves to be done after unlocking.
struct AfterUnlock: ~Copyable {
  /// The usual step leaves one reference and nothing else, which so needs no allocation.
  private var reference: AnyObject?
  private var moreReferences: [AnyObject]?
  private var actions: [() -> Void]?

  /// Keeps a reference that may be the last to something of the user's.
  @inline(__always)
  mutating func releaseLater(_ object: consuming AnyObject?) {
    if reference == nil { reference = object } else { keep(object) }
  }

  mutating func doLater(_ action: @escaping () -> Void) {
    if actions == nil { actions = [action] } else { actions?.append(action) }
  }

  @inline(never)
  private mutating func keep(_ object: AnyObject?) {
    guard let object else { return }
    if moreReferences == nil { moreReferences = [object] } else { moreReferences?.append(object) }
  }

  /// Call with no lock held.
  @inline(__always)
  mutating func perform() {
    if let actions = actions.take() { for action in actions { action() } }
    reference = nil
    moreReferences = nil
  }
}
