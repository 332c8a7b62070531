// The post loop for the common case: handlers of exactly the posted type, on the posting thread.
//
// Invariants: the cursor's snapshot is borrowed, which keeps each observation and its closure
// alive without a retain; and only a `HandlerRegistration<Payload>` has `Payload` as its
// `directPayloadType`.

extension SeatCursor {
  enum Outcome {
    case finished
    /// The cursor is at an observation that needs the general path.
    case stoppedEarly
  }

  @inline(__always)
  mutating func callDirectHandlers<Payload>(with payload: Payload) -> Outcome {
    while let next = peek() {
      let wasHandled: Bool = next._withUnsafeGuaranteedRef { observation in
        guard observation.directPayloadType == Payload.self else { return false }
        guard observation.state.isActive else { return true }
        let handler: HandlerRegistration<Payload> = _unsafeUncheckedDowncast(
          observation,
          to: HandlerRegistration<Payload>.self
        )
        return (try? handler.body.call(payload, for: observation)) != false
      }
      guard wasHandled else { return .stoppedEarly }
      advance()
    }
    return .finished
  }
}
