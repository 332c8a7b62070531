// The package's own handlers: those of streams, publishers, `next` and `record`.

extension Dispatcher {
  /// Adds a handler that applies `latest` and `buffered` to a buffer of its own.
  func listen<Payload>(
    to topic: NotifyTopic<Payload>,
    _ options: ObserverOptions,
    on destination: Destination = .postingThread,
    _ receive: @escaping @Sendable (Payload) -> BufferGauge.Intake
  ) -> ObserverToken {
    let gauge: BufferGauge = .init(topic.key, at: options.location)
    let handler: Handler<Payload> = .init(on: destination) { [weak self] in
      gauge.note(receive($0), reporter: self)
    }
    return addWithExtras(handler, to: topic.withOwnBuffer, options, gauge: gauge)
  }
}

/// The writing end of a stream, which tells how much is unread.
struct StreamFeed<Element: Sendable>: Sendable {
  let continuation: AsyncStream<Element>.Continuation
  private let capacity: Int

  static func make(
    _ policy: AsyncStream<Element>.Continuation.BufferingPolicy
  ) -> (stream: AsyncStream<Element>, feed: StreamFeed) {
    let capacity: Int? =
      switch policy {
      case .bufferingNewest(let count), .bufferingOldest(let count): count
      default: nil
      }
    // Only a bounded stream says how much room is left.
    let (stream, continuation): (AsyncStream<Element>, AsyncStream<Element>.Continuation) =
      AsyncStream.makeStream(bufferingPolicy: capacity == nil ? .bufferingOldest(.max) : policy)
    return (stream, StreamFeed(continuation: continuation, capacity: capacity ?? .max))
  }

  func offer(_ element: Element) -> BufferGauge.Intake {
    switch continuation.yield(element) {
    case .enqueued(let room): .kept(unread: capacity - room)
    case .dropped: .overflowed
    default: .kept()
    }
  }
}
