/// What a locked step leaves to be done after unlocking.
struct AfterUnlock: ~Copyable {
  /// The usual step leaves one reference and one use, which so need no allocation.
  private var reference: AnyObject?
  private var moreReferences: [AnyObject]?
  private var use: ListElement?
  private var moreUses: [ListElement]?
  private var actions: [() -> Void]?

  /// Keeps a reference that may be the last to something of the user's.
  @inline(__always)
  mutating func releaseLater(_ object: consuming AnyObject?) {
    if reference == nil { reference = object } else { keep(object) }
  }

  mutating func endUseLater(of element: ListElement) {
    if use == nil {
      use = element
    } else if moreUses?.append(element) == nil {
      moreUses = [element]
    }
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
    use.take()?.endUse()
    if let elements = moreUses.take() { for element in elements { element.endUse() } }
    reference = nil
    moreReferences = nil
  }
}
