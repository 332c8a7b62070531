#if canImport(ObjectiveC)
  import Foundation
  import NotifyCore

  extension PubSubParticipant where Self: NSObject {
    /// Calls a method with each post to `topic`, for as long as this participant lives.
    ///
    /// The method takes a `Notification` or nothing, and finds a post's data in `userInfo`, under
    /// `NotifyEvent.dataKey`. It runs at `destination`. With none, it runs on the main actor if you
    /// subscribe there, and otherwise at the center's `pubSubDestination`. A selector that the
    /// participant lacks is refused with a diagnostic.
    @discardableResult
    public func subscribe<Payload>(
      _ topic: NotifyTopic<Payload>,
      from sender: AnyObject? = nil,
      priority: NotifyCenter.Priority = .normal,
      on destination: NotifyCenter.Destination? = nil,
      selector: Selector,
      isolation: isolated (any Actor)? = #isolation,
      fileID: StaticString = #fileID,
      line: UInt = #line
    ) -> ObserverToken {
      let options: ObserverOptions = .init(
        .subscription,
        sender,
        priority,
        once: false,
        fileID,
        line
      )
      return notifyCenter.add(
        .init(selector),
        of: self,
        on: destination,
        addedBy: isolation,
        to: topic,
        options
      )
    }

    /// Calls a method with the next post to `topic`.
    @discardableResult
    public func subscribeOnce<Payload>(
      _ topic: NotifyTopic<Payload>,
      from sender: AnyObject? = nil,
      priority: NotifyCenter.Priority = .normal,
      on destination: NotifyCenter.Destination? = nil,
      selector: Selector,
      isolation: isolated (any Actor)? = #isolation,
      fileID: StaticString = #fileID,
      line: UInt = #line
    ) -> ObserverToken {
      let options: ObserverOptions = .init(
        .subscription,
        sender,
        priority,
        once: true,
        fileID,
        line
      )
      return notifyCenter.add(
        .init(selector),
        of: self,
        on: destination,
        addedBy: isolation,
        to: topic,
        options
      )
    }
  }
#endif
