// Posts of typed messages, each of which is one of the other kinds of post.

import Foundation

extension Dispatcher {
  @MainActor
  @inline(__always)
  func post<Message: NotifyCenter.MainActorMessage>(
    _ message: Message,
    subject: AnyObject?,
    at poster: SourceLocation
  ) {
    MessageName.with(Message.self, name: Message.name) { name in
      guard !name.isOwn else {
        return post(.init(message), as: Message.makeNotification(message), name, subject, poster)
      }
      postPayload(
        MainActorPayload(message),
        to: name.key,
        from: subject,
        at: poster,
        hidesPayload: true,
        isFoundationStyle: true
      )
    }
  }

  @inline(__always)
  func post<Message: NotifyCenter.AsyncMessage>(
    _ message: Message,
    subject: AnyObject?,
    at poster: SourceLocation
  ) {
    MessageName.with(Message.self, name: Message.name) { name in
      guard !name.isOwn else {
        return post(.init(message), as: Message.makeNotification(message), name, subject, poster)
      }
      postPayload(message, to: name.key, from: subject, at: poster)
    }
  }

  /// As in Foundation, only the `userInfo` of `made` counts.
  @inline(never)
  private func post(
    _ message: CarriedMessage,
    as made: Notification,
    _ name: MessageName,
    _ subject: AnyObject?,
    _ poster: SourceLocation
  ) {
    let notification: Notification = .init(
      name: .init(name.key.name),
      object: subject,
      userInfo: made.userInfo
    )
    let event: NotifyEvent = .init(name.key, notification: notification, carrying: message)
    post(notification, heardHereAs: event, at: poster)
  }
}
