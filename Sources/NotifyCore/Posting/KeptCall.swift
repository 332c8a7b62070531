/// Keeps what a post has for one registration, with a use of that, until another thread goes on with it.
final class KeptCall {
  private var contents: Call.Contents
  private let registration: Registration
  private let options: KeptPostOptions
  private let key: TopicKey
  private let sender: SenderKey
  private let center: Dispatcher
  private let trace: PostTrace?

  init(
    with payload: some Sendable,
    for registration: Registration,
    _ post: inout Post,
    in center: Dispatcher
  ) {
    (self.registration, self.center) = (registration, center)
    (key, sender, trace) = (post.key, post.options.senderKey, post.trace)
    contents = center.contents(of: payload, for: registration, &post)
    options = KeptPostOptions(
      PostOptions(
        receipt: post.options.receipt,
        poster: post.options.poster,
        priority: post.options.priority
      ),
      event: nil,
      in: center.scheduler
    )
    _ = registration.beginUse()
  }

  deinit {
    contents.release(for: registration)
    registration.endUse()
  }

  /// Has `body` go on with the payload, in a post like the first.
  func resume(_ body: (any Sendable, inout Post) -> Void) {
    options.withOptions { options in
      var options: PostOptions = options
      options.senderKey = sender
      // This may be a thread of the center's own, which must not free the main actor's owners.
      let hold: Owner.Hold? = registration.owner?.hold(for: .center)
      Post.perform(in: center, to: key, options, on: .current) { post in
        center.inherit(trace, for: registration, &post)
        body(contents.payload, &post)
      }
      _fixLifetime(hold)
    }
  }
}
