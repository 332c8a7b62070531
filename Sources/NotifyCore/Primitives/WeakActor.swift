/// An actor that is not kept alive.
///
/// Unchecked: it is set once.
final class WeakActor: @unchecked Sendable {
  private(set) weak var actor: (any Actor)?

  init(_ actor: any Actor) { self.actor = actor }
}
