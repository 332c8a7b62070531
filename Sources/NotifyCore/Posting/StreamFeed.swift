/// The writing end of a stream, which tells how much is unread.
struct StreamFeed<Element: Sendable>: Sendable {
  typealias Policy = AsyncStream<Element>.Continuation.BufferingPolicy

  let offer: @Sendable (Element) -> BufferGauge.Intake
  let finish: @Sendable () -> Void
  /// Has a closure called when the stream is released, or its reader is cancelled.
  let onTermination: @Sendable ((@Sendable () -> Void)?) -> Void

  /// With `keys`, the newest so many of each key are kept.
  static func make(
    _ policy: Policy,
    per keys: PayloadKeys? = nil
  ) -> (stream: AsyncStream<Element>, feed: StreamFeed) {
    if let keys, case .bufferingNewest(let count) = policy {
      return make(from: PayloadBuffer(Buffering(capacity: count, keys: keys)))
    }
    let capacity: Int? =
      switch policy {
      case .bufferingNewest(let count), .bufferingOldest(let count): count
      default: nil
      }
    // Only a bounded stream says how much room is left.
    let (stream, continuation): (AsyncStream<Element>, AsyncStream<Element>.Continuation) =
      AsyncStream.makeStream(bufferingPolicy: capacity == nil ? .bufferingOldest(.max) : policy)
    let feed: StreamFeed = .init(continuation) {
      switch continuation.yield($0) {
      case .enqueued(let room): .kept(unread: (capacity ?? .max) - room)
      case .dropped: .overflowed
      default: .kept()
      }
    }
    return (stream, feed)
  }

  /// An `AsyncStream` knows nothing of keys, so its own buffer only says that there is something to read.
  private static func make(
    from buffer: PayloadBuffer<Element>
  ) -> (stream: AsyncStream<Element>, feed: StreamFeed) {
    let (signals, continuation): (AsyncStream<Void>, AsyncStream<Void>.Continuation) =
      AsyncStream.makeStream(bufferingPolicy: .bufferingNewest(1))
    let stream: AsyncStream<Element> = .init {
      var iterator: AsyncStream<Void>.Iterator = signals.makeAsyncIterator()
      repeat {
        if let element = buffer.popFirst() { return element }
      } while await iterator.next() != nil
      return buffer.popFirst()
    }
    let feed: StreamFeed = .init(continuation) { element in
      defer { continuation.yield() }
      return buffer.append(element).map { .kept(unread: $0) } ?? .overflowed
    }
    return (stream, feed)
  }

  private init(
    _ continuation: AsyncStream<some Any>.Continuation,
    offer: @escaping @Sendable (Element) -> BufferGauge.Intake
  ) {
    self.offer = offer
    finish = { continuation.finish() }
    onTermination = { action in continuation.onTermination = { _ in action?() } }
  }
}
