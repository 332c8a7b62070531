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
