// A task-local object that can change without being bound again, which takes long.
//
// Invariants:
// - A cell's flags are the address of its object, or zero. The cell doesn't own that object. Whoever
//   sets it keeps it until it is cleared, and `kept` has it from then on if another task may be reading it.
// - A `Scope` owns nothing, and is used only inside `withScope`, by that task. There the task-local
//   keeps the cell, and the reference of `withScope` is set aside, so that any second one is another task's.

/// An object for the current task, and for the tasks that it starts while the object is set.
final class TaskSlot<Object: AnyObject & Sendable>: Sendable {
  /// Unchecked: `kept` is written by the task that bound it, and never read.
  fileprivate final class Cell: FlaggedObject, @unchecked Sendable {
    var kept: Object?
  }

  /// One task's right to set the slot.
  struct Scope: Sendable {
    fileprivate let cell: Unmanaged<Cell>

    /// Whether a task that this one has started still has the slot, and would see the next object too.
    var isShared: Bool { !isOnlyReference(at: cell.word) }

    /// The scope must not be shared. So no other task can read the store until this one starts it.
    @inline(__always)
    func set(_ object: Object) {
      cell._withUnsafeGuaranteedRef {
        $0.word.storeReleasing(Unmanaged.passUnretained(object).word)
      }
    }

    /// Takes `object` out again.
    @inline(__always)
    func clear(_ object: Object) {
      cell._withUnsafeGuaranteedRef { $0.word.store(0) }
      if isShared { cell.takeUnretainedValue().kept = object }
      _fixLifetime(object)
    }
  }

  private let local: TaskLocal<Cell?> = .init(wrappedValue: nil)
  /// While there are none, readers need not look for the task-local, which is slow.
  private let scopeCount: AtomicCounter = .init()

  var value: Object? {
    guard scopeCount.value > 0, let cell = local.get() else { return nil }
    defer { _fixLifetime(cell) }
    return Unmanaged<Object>(word: cell.flags)?.takeUnretainedValue()
  }

  @inline(__always)
  func withScope(on actor: isolated (any Actor)?, _ body: (Scope) async -> Void) async {
    let cell: Cell? = .init()
    let scope: Scope = .init(cell: .passUnretained(cell.unsafelyUnwrapped))
    scopeCount.add(1)
    await local.withValue(cell) {
      _ = actor
      scope.cell.release()
      await body(scope)
      _ = scope.cell.retain()
    }
    scopeCount.add(-1)
    _fixLifetime(cell)
  }
}
