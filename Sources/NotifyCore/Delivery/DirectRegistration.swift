/// A registration that passes each post's payload to a closure, on the posting thread.
///
/// The post loop calls the closure itself where it can. Unchecked: as `Registration`.
final class DirectRegistration<Payload>: Registration, @unchecked Sendable {
  @inline(__always)
  init(_ closure: ErasedClosure<Payload>, _ options: ObserverOptions) {
    super.init(options, closure: closure, route: .direct)
  }

  override func receive(_ post: inout Post) {
    guard isActive else { return }
    withPayload(of: &post, coding: nil) { (post, payload: Payload) in
      if (try? callWithOwner(payload)) == true { post.options.receipt?.noteHandled() }
    }
  }
}
